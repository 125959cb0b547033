// Appends records to the calling thread's chunk. Every domain writes through here.
//
// Texts are passed as pointers and may be NULL. They are copied once for each chunk, and may change or
// be freed after the call, except where a function asks for a constant.
#ifndef GPUSCOPE_RECORDER_H
#define GPUSCOPE_RECORDER_H

#include "session.h"

bool gs_recorder_start(void);

// The calling thread's id, without a system call.
uint32_t gs_thread_id(void);

// Appends a record whose head has its type and domain set.
void gs_record(struct gs_head *record, size_t size, const char *name, const char *detail);
void gs_record_fact(enum gs_type type, enum gs_domain domain, const char *name, const char *detail,
                    uint64_t value);
// Appends a mark or a log entry, at the present time.
void gs_record_instant(enum gs_type type, enum gs_domain domain, const char *name, const char *detail);

// Names an open span, on any thread. 0 stands for one that was not recorded.
typedef uint64_t gs_span_id;

gs_span_id gs_span_begin(enum gs_type type, enum gs_domain domain, const char *name, const char *detail,
                         uint32_t correlation);
// The same for a plain call, faster. The name must be a constant.
gs_span_id gs_call_begin(enum gs_domain domain, const char *name, uint32_t correlation);
void gs_span_end(gs_span_id span, int32_t result);

#endif
