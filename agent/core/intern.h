#ifndef GPUSCOPE_INTERN_H
#define GPUSCOPE_INTERN_H

// Returns a copy of the text that lasts as long as the process; equal texts share one. It takes no
// lock. NULL if the text is NULL or memory has run out.
const char *gs_intern(const char *text);

#endif
