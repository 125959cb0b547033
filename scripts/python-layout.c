// Prints one line of internal/crash/python/layouts.txt, for the CPython whose headers it is compiled with:
//   cc $(python3-config --includes) scripts/python-layout.c -o layout && ./layout
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#if PY_MINOR_VERSION < 11
#define FIRST_THREAD offsetof(PyInterpreterState, tstate_head)
#define FRAME offsetof(PyThreadState, frame), 0L
#define IN_FRAME \
  offsetof(PyFrameObject, f_back), offsetof(PyFrameObject, f_code), offsetof(PyFrameObject, f_lasti), 0L
#define CODE 0L
#else
#include <internal/pycore_frame.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif
#define FIRST_THREAD offsetof(PyInterpreterState, threads.head)
#define OF(field) offsetof(_PyInterpreterFrame, field)
#define CODE offsetof(PyCodeObject, co_code_adaptive)
#if PY_MINOR_VERSION < 13
#define FRAME offsetof(PyThreadState, cframe), offsetof(_PyCFrame, current_frame)
#define IN_FRAME OF(previous), OF(f_code), OF(prev_instr), OF(owner)
#else
#define FRAME offsetof(PyThreadState, current_frame), 0L
#define IN_FRAME OF(previous), OF(f_executable), OF(instr_ptr), OF(owner)
#endif
#endif

int main(void) {
  const size_t fields[] = {PY_MINOR_VERSION,
                           offsetof(_PyRuntimeState, interpreters.head),
                           offsetof(PyInterpreterState, next),
                           FIRST_THREAD,
                           offsetof(PyThreadState, next),
                           offsetof(PyThreadState, thread_id),
                           FRAME,
                           IN_FRAME,
                           offsetof(PyCodeObject, co_filename),
                           offsetof(PyCodeObject, co_name),
                           offsetof(PyCodeObject, co_firstlineno),
                           offsetof(PyCodeObject, co_linetable),
                           CODE,
                           sizeof(PyASCIIObject),
                           sizeof(PyCompactUnicodeObject)};
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) printf(i ? " %zu" : "%zu", fields[i]);
  puts("");
}
