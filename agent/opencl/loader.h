// Finds the OpenCL functions that the agent's wrappers stand in front of.
#ifndef GPUSCOPE_OPENCL_LOADER_H
#define GPUSCOPE_OPENCL_LOADER_H

#include <stdbool.h>

// The function's number, or -1 if the name is not a wrapped function's.
int gs_cl_function_named(const char *name);

// What dlsym should give the program for a wrapped function.
void *gs_cl_lookup(void *library, int function);

#endif
