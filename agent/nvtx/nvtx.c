// NVTX ranges, marks and names. The agent is the NVTX tool itself, which is faster than going through
// CUPTI and works before CUDA starts or without it. A domain or a registered string is its own text.
#include "nvtx.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "../core/intern.h"
#include "../core/recorder.h"

enum { MAX_WIDE_BYTES = 1024, MAX_DEPTH = 1 << 16 };

// A range id is a span id with flags above it. It is never 0, which programs take for a failure.
#define RANGE_VALID (UINT64_C(1) << 63)
#define RANGE_CAPTURES (UINT64_C(1) << 62)

struct pushed {
  uint64_t range;
  const char *domain;
};

struct stack {
  size_t depth, capacity;
  size_t untracked;  // pushes beyond MAX_DEPTH, which a program that never pops will reach
  struct pushed ranges[];
};

static pthread_key_t stack_key;

// wcstombs would follow the program's locale; reports are always UTF-8.
static const char *from_wide(const wchar_t *wide, char *text) {
  if (!wide) return NULL;
  static const unsigned char lead[] = {0x00, 0xc0, 0xe0, 0xf0};
  size_t length = 0;
  for (; *wide && length + 5 <= MAX_WIDE_BYTES; wide++) {
    const uint32_t code = (uint32_t)*wide;
    int rest = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text[length++] = (char)(lead[rest] | code >> 6 * rest);
    while (rest--) text[length++] = (char)(0x80 | (code >> 6 * rest & 0x3f));
  }
  text[length] = '\0';
  return text;
}

static const char *from_attributes(const struct gs_nvtx_attributes *attributes, char *text) {
  if (!attributes) return NULL;
  switch (attributes->messageType) {
    case GS_NVTX_MESSAGE_TYPE_ASCII:
    case GS_NVTX_MESSAGE_TYPE_REGISTERED: return attributes->message;
    case GS_NVTX_MESSAGE_TYPE_UNICODE: return from_wide(attributes->message, text);
    default: return NULL;
  }
}

static uint64_t start(const char *domain, const char *name) {
  uint64_t flags = RANGE_VALID;
  if (gs_option(GS_OPTION_CAPTURE_NVTX) && name &&
      !strncmp(name, gs_control->capture_range, sizeof gs_control->capture_range)) {
    gs_capture_enter();
    flags |= RANGE_CAPTURES;
  }
  return flags | gs_span_begin(GS_RANGE, GS_DOMAIN_NVTX, name, domain, 0);
}

static void end(uint64_t range) {
  if (!(range & RANGE_VALID)) return;
  gs_span_end(range & ~(RANGE_VALID | RANGE_CAPTURES), 0);
  if (range & RANGE_CAPTURES) gs_capture_leave();
}

static struct stack *grown_stack(void) {
  struct stack *stack = pthread_getspecific(stack_key);
  if (stack && (stack->depth < stack->capacity || stack->capacity == MAX_DEPTH)) return stack;
  const size_t capacity = stack ? 2 * stack->capacity : 32;
  struct stack *larger = realloc(stack, sizeof *stack + capacity * sizeof(struct pushed));
  if (!larger) return stack;
  if (capacity == 32) larger->depth = larger->untracked = 0;
  larger->capacity = capacity;
  pthread_setspecific(stack_key, larger);
  return larger;
}

// Push and pop return what they do with no tool attached, since some programs act on the value.
static int push(const char *domain, const char *name) {
  const uint64_t range = start(domain, name);
  struct stack *stack = grown_stack();
  if (stack && stack->depth < stack->capacity) {
    stack->ranges[stack->depth++] = (struct pushed){range, domain};
  } else if (stack) {
    stack->untracked++;
  }
  return GS_NVTX_NO_PUSH_POP_TRACKING;
}

// Each domain has its own nesting, so the range to end may lie below those of other domains.
static int pop(const char *domain) {
  struct stack *stack = pthread_getspecific(stack_key);
  if (stack && stack->untracked) {
    stack->untracked--;
    return GS_NVTX_NO_PUSH_POP_TRACKING;
  }
  for (size_t above = stack ? stack->depth : 0; above > 0; above--) {
    struct pushed *pushed = &stack->ranges[above - 1];
    if (pushed->domain != domain) continue;
    end(pushed->range);
    memmove(pushed, pushed + 1, (stack->depth-- - above) * sizeof *pushed);
    break;
  }
  return GS_NVTX_NO_PUSH_POP_TRACKING;
}

static void mark(const char *domain, const char *name) {
  gs_record_instant(GS_MARK, GS_DOMAIN_NVTX, name, domain);
}

// NVTX has each function in several forms, which differ only in how the name and domain arrive.
#define FORMS(result, action)                                                                    \
  static result action##_in_domain(const char *domain, const struct gs_nvtx_attributes *event) { \
    char text[MAX_WIDE_BYTES];                                                                   \
    return action(domain, from_attributes(event, text));                                         \
  }                                                                                              \
  static result action##_event(const struct gs_nvtx_attributes *event) {                         \
    return action##_in_domain(NULL, event);                                                      \
  }                                                                                              \
  static result action##_narrow(const char *name) { return action(NULL, name); }                 \
  static result action##_wide(const wchar_t *name) {                                             \
    char text[MAX_WIDE_BYTES];                                                                   \
    return action(NULL, from_wide(name, text));                                                  \
  }

FORMS(void, mark)
FORMS(uint64_t, start)
FORMS(int, push)

static int pop_default(void) { return pop(NULL); }

static void end_in_domain(const char *domain, uint64_t range) { end(range); }

static void name_thread(uint32_t tid, const char *name) {
  gs_record_fact(GS_THREAD_NAME, GS_DOMAIN_NVTX, name, NULL, tid);
}

static void name_thread_wide(uint32_t tid, const wchar_t *name) {
  char text[MAX_WIDE_BYTES];
  name_thread(tid, from_wide(name, text));
}

static const char *intern_wide(const wchar_t *name) {
  char text[MAX_WIDE_BYTES];
  return gs_intern(from_wide(name, text));
}

static const char *register_string(const char *domain, const char *text) { return gs_intern(text); }

static const char *register_wide_string(const char *domain, const wchar_t *text) { return intern_wide(text); }

static void *const core_functions[] = {
    [GS_NVTX_CBID_CORE_MarkEx] = mark_event,
    [GS_NVTX_CBID_CORE_MarkA] = mark_narrow,
    [GS_NVTX_CBID_CORE_MarkW] = mark_wide,
    [GS_NVTX_CBID_CORE_RangeStartEx] = start_event,
    [GS_NVTX_CBID_CORE_RangeStartA] = start_narrow,
    [GS_NVTX_CBID_CORE_RangeStartW] = start_wide,
    [GS_NVTX_CBID_CORE_RangeEnd] = end,
    [GS_NVTX_CBID_CORE_RangePushEx] = push_event,
    [GS_NVTX_CBID_CORE_RangePushA] = push_narrow,
    [GS_NVTX_CBID_CORE_RangePushW] = push_wide,
    [GS_NVTX_CBID_CORE_RangePop] = pop_default,
    [GS_NVTX_CBID_CORE_NameOsThreadA] = name_thread,
    [GS_NVTX_CBID_CORE_NameOsThreadW] = name_thread_wide,
};

static void *const domain_functions[] = {
    [GS_NVTX_CBID_CORE2_DomainMarkEx] = mark_in_domain,
    [GS_NVTX_CBID_CORE2_DomainRangeStartEx] = start_in_domain,
    [GS_NVTX_CBID_CORE2_DomainRangeEnd] = end_in_domain,
    [GS_NVTX_CBID_CORE2_DomainRangePushEx] = push_in_domain,
    [GS_NVTX_CBID_CORE2_DomainRangePop] = pop,
    [GS_NVTX_CBID_CORE2_DomainRegisterStringA] = register_string,
    [GS_NVTX_CBID_CORE2_DomainRegisterStringW] = register_wide_string,
    [GS_NVTX_CBID_CORE2_DomainCreateA] = gs_intern,
    [GS_NVTX_CBID_CORE2_DomainCreateW] = intern_wide,
};

static void install(const struct gs_nvtx_callbacks *callbacks, int module, void *const *functions,
                    size_t count) {
  void ***table;
  unsigned size;
  if (!callbacks->GetModuleFunctionTable(module, &table, &size)) return;
  for (size_t id = 0; id < count && id < size; id++) {
    if (functions[id] && table[id]) *table[id] = functions[id];
  }
}

static bool has_stack_key;

static void create_stack_key(void) { has_stack_key = !pthread_key_create(&stack_key, free); }

// Each library that embeds NVTX calls this once, at its first annotation.
GS_EXPORT int InitializeInjectionNvtx2(const void *(*export_table)(uint32_t)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!gs_session_wants(GS_DOMAIN_NVTX)) return 0;
  pthread_once(&once, create_stack_key);
  const struct gs_nvtx_callbacks *callbacks = export_table(GS_NVTX_ETID_CALLBACKS);
  if (!callbacks || !has_stack_key) return 0;
  install(callbacks, GS_NVTX_CB_MODULE_CORE, core_functions, GS_COUNT(core_functions));
  install(callbacks, GS_NVTX_CB_MODULE_CORE2, domain_functions, GS_COUNT(domain_functions));
  return 1;
}
