// Built several times, as libraries that need one another. Its macros choose what its initialiser does.
#include <stdlib.h>

int needed_elsewhere(void);

#ifdef DEFINES
int needed_elsewhere(void) { return 0; }
#endif

#ifdef NEEDS
int use_it(void) { return needed_elsewhere(); }
#endif

#ifdef FAULTY
int *volatile nowhere;

// INITIALISER is "crash", "exit", or "agent" to crash only under gpuscope's.
__attribute__((constructor)) static void initialise(void) {
  const char *way = getenv("INITIALISER");
  if (!way || (*way == 'a' && !getenv("GPUSCOPE_SPOOL"))) return;
  if (*way == 'e') exit(3);
  *nowhere = 1;  // initialise
}
#endif
