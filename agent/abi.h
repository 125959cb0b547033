// The spool: how agents inside programs hand events to the supervisor outside.
//
// A spool is a directory of two files, shared by every traced process:
//
//   control  one gs_control: settings, counters, and the state of each slot
//   chunks   the slots, GS_CHUNK_BYTES each
//
// A slot goes free -> writing -> sealed -> free. A thread claims a free slot with one compare-and-swap,
// is its only writer, and seals it when it is full. The supervisor copies a sealed chunk into the report
// and frees the slot. Nobody locks and nobody waits: with no free slot, events are dropped and counted.
// The pages belong to a file, so the kernel keeps them when the program dies, and the supervisor then
// reads the unsealed chunks too.
//
// A chunk is a gs_chunk and then records. It defines every text that it uses, so chunks can be decoded
// in any order and any of them can be discarded.
//
// internal/capture/spool mirrors this file, and a test there fails if the two differ.
#ifndef GPUSCOPE_ABI_H
#define GPUSCOPE_ABI_H

#include <stdint.h>

enum {
  GS_ABI_VERSION = 1,
  GS_CHUNK_BYTES = 256 << 10,
  GS_MAX_SLOTS = 1 << 16,
  // Slots below this stay mapped and are reused. The rest are backlog: mapped for one use only.
  GS_WARM_SLOTS = 128,
  // Longer texts are cut. Two of them and a record must fit in an empty chunk.
  GS_MAX_TEXT_BYTES = 64 << 10,
};

// A slot's word is 0 when free, and otherwise the chunk's serial number << 1 | GS_SLOT_SEALED.
enum { GS_SLOT_SEALED = 1 };

enum gs_domain { GS_DOMAIN_NONE, GS_DOMAIN_CUDA, GS_DOMAIN_NVTX, GS_DOMAIN_OPENCL };

enum gs_option {
  GS_OPTION_ALL_CALLS = 1,
  GS_OPTION_OS_CLOCK = 2,  // ticks are CLOCK_MONOTONIC, as the CPU's counter is unstable here
  GS_OPTION_CAPTURE_PROFILER = 4,
  GS_OPTION_CAPTURE_NVTX = 8,
};

// Bits of gs_control.paused. Calls are recorded while none is set.
enum gs_pause { GS_PAUSE_TIME = 1, GS_PAUSE_RANGE = 2 };

enum gs_loss { GS_LOSS_SPOOL_FULL, GS_LOSS_DISK, GS_LOSS_DRIVER, GS_LOSS_COUNT };

struct gs_control {
  uint32_t version;
  uint32_t domains;  // 1 << gs_domain for each one wanted
  uint32_t options;
  uint32_t paused;
  uint64_t pid_namespace;  // the supervisor's
  char capture_range[232];
  char cupti_path[1024];

  // What follows changes during the run, so it has cache lines of its own.
  uint32_t slot_limit;  // slots that may be claimed; 0 ends the recording
  uint32_t slots_seen;  // one past the highest slot ever claimed
  uint32_t images;      // process images so far: each fork or exec that records is a new one
  uint32_t open_captures;
  uint64_t captures;  // times that the capture range was entered
  uint64_t last_serial;
  uint64_t lost[GS_LOSS_COUNT];
  uint64_t padding;
  uint64_t slots[GS_MAX_SLOTS];
};

struct gs_chunk {
  uint64_t serial;  // differs from the slot's while the chunk is still being set up
  uint64_t ticks;   // when it was claimed, and later when it was sealed
  uint32_t used;    // bytes of header and complete records
  uint32_t image;
  uint32_t pid;
  uint32_t tid;
  char thread_name[16];
  uint32_t pid_is_local;  // pid means the same to the supervisor
  uint32_t padding;
  uint64_t origin;  // of the times in gs_quick_call
};

enum gs_type {
  GS_TEXT = 1,     // gs_text
  GS_CALL,         // gs_span
  GS_RANGE,        // gs_span; detail: the annotation domain
  GS_MARK,         // gs_span
  GS_LATE_END,     // gs_late_end
  GS_KERNEL,       // gs_work
  GS_COPY,         // gs_work; detail: the kind of host memory
  GS_FILL,         // gs_work
  GS_SYNC,         // gs_work
  GS_ALLOC,        // gs_memory
  GS_FREE,         // gs_memory
  GS_LOG,          // gs_span; detail: the text
  GS_PROCESS,      // gs_fact; name: the command line; value: the parent's pid
  GS_THREAD_NAME,  // gs_fact; value: the thread's id
  GS_DEVICE,       // gs_fact; value: the device's number
  GS_LIBRARY,      // gs_fact; name: a library in use; value: its version; detail: a memory pool's framework
  GS_NOTICE,       // gs_fact; name: a code that the supervisor puts into words; detail: the evidence
  GS_QUICK_CALL,   // gs_quick_call
};

// The start of every record. name and detail count the chunk's GS_TEXT records from 1; 0 is no text.
struct gs_head {
  uint8_t type;
  uint8_t domain;
  uint16_t words;  // size of the record, in units of 8 bytes
  uint16_t name;
  uint16_t detail;
};

// Followed by the bytes and a NUL.
struct gs_text {
  struct gs_head head;
};

// Written when the span begins, with end 0, so that a crash leaves it behind as unfinished.
struct gs_span {
  struct gs_head head;
  uint64_t start;
  uint64_t end;
  int32_t result;
  uint32_t correlation;  // 0, or unique within the image and domain
};

// A call with no correlation, in half the room. Fresh pages are most of what a backlog costs the program.
struct gs_quick_call {
  struct gs_head head;  // detail: the result, as an int16_t
  uint32_t start;       // ticks after the chunk's origin
  uint32_t end;         // likewise; 0 until it ends
};

// Ends a span whose chunk has been sealed or belongs to another thread, or whose end does not fit.
struct gs_late_end {
  struct gs_head head;
  uint64_t span;  // its chunk's serial << 16 | its offset / 8
  uint64_t end;
  int32_t result;
  uint32_t padding;
};

enum gs_work_flag {
  // The work was issued, and has no times yet. A second record with the same correlation brings them.
  // If none comes, this one stands in the report, untimed.
  GS_WORK_EXPECTED = 1,
  GS_WORK_ANSWERS = 2,  // this is that second record
  GS_WORK_HAS_DEVICE = 4,
};

// Ties another clock to ticks: it read `ns` at some moment between `before` and `after`.
struct gs_clock_pair {
  uint64_t before;
  uint64_t after;
  uint64_t ns;
};

// Something that a device did. start_ns and end_ns are on the clock of `clock`, and 0 if unknown.
struct gs_work {
  struct gs_head head;
  uint32_t flags;
  uint32_t correlation;
  uint32_t tid;  // of the issuing call, which began at clock.before; 0 if unknown
  uint32_t device;
  struct gs_clock_pair clock;
  uint32_t stream;
  uint32_t graph;
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t bytes;
  uint64_t grid[3];
  uint32_t block[3];
  uint32_t registers;
  uint32_t shared_bytes;
  uint32_t padding;
};

// A gs_work may stop after clock.before, if all the rest is 0.
enum { GS_BRIEF_WORK_BYTES = 32 };

struct gs_memory {
  struct gs_head head;
  uint64_t ticks;
  uint64_t address;
  uint64_t bytes;
  uint32_t flags;  // GS_WORK_HAS_DEVICE
  uint32_t correlation;
  uint32_t tid;
  uint32_t device;
};

struct gs_fact {
  struct gs_head head;
  uint64_t value;
};

_Static_assert(sizeof(struct gs_control) == 1344 + 8 * GS_MAX_SLOTS, "gs_control");
_Static_assert(sizeof(struct gs_chunk) == 64, "gs_chunk");
_Static_assert(sizeof(struct gs_span) == 32, "gs_span");
_Static_assert(sizeof(struct gs_quick_call) == 16, "gs_quick_call");
_Static_assert(sizeof(struct gs_late_end) == 32, "gs_late_end");
_Static_assert(sizeof(struct gs_work) == 128, "gs_work");
_Static_assert(sizeof(struct gs_memory) == 48, "gs_memory");
_Static_assert(sizeof(struct gs_fact) == 16, "gs_fact");

#endif
