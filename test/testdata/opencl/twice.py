"""Launches one kernel five times through pyopencl."""
import numpy
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }").build()
values = numpy.ones(1024, numpy.float32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
cl.enqueue_copy(queue, buffer, values)
for _ in range(5):
    program.twice(queue, values.shape, None, buffer)
cl.enqueue_copy(queue, values, buffer)
print(values.sum())
