// What the agent needs from the operating system. Each OS has its own files behind this header.
// None of these functions changes errno.
#ifndef GPUSCOPE_OS_H
#define GPUSCOPE_OS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "../abi.h"

#define GS_EXPORT __attribute__((visibility("default")))
#define GS_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define GS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Maps the spool's control file. NULL if this process is not being traced.
struct gs_control *gs_os_map_control(void);
// Reserves a slot's disk space and maps it. NULL if there is no room.
struct gs_chunk *gs_os_map_slot(uint32_t slot);
void gs_os_unmap_slot(struct gs_chunk *chunk);

// Fills in the process and thread fields of a chunk, for the calling thread.
void gs_os_identify(struct gs_chunk *chunk, const struct gs_control *control);
uint32_t gs_os_thread_id(void);
uint32_t gs_os_parent_id(void);
void gs_os_command_line(char *text, size_t size);

uint64_t gs_os_clock_ns(void);
void gs_os_sleep_ms(unsigned ms);
// Starts a thread that receives none of the program's signals.
bool gs_os_start_thread(void *(*run)(void *));

// Looks a symbol up as the C library would, past the agent's own dlsym.
void *gs_os_symbol(void *library, const char *name);

#endif
