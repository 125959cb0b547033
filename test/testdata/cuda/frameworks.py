"""Launches a known kernel a known number of times through one framework.

Usage: frameworks.py cupy|triton|jax|torch-graph
"""
import sys

LAUNCHES = 7


def run_cupy():
    import cupy

    kernel = cupy.RawKernel('extern "C" __global__ void add_one(float *x) { x[threadIdx.x] += 1; }', "add_one")
    values = cupy.zeros(32, dtype=cupy.float32)
    for _ in range(LAUNCHES):
        kernel((1,), (32,), (values,))
    return values[0]


def run_triton():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def add_one(pointer):
        lanes = pointer + tl.arange(0, 32)
        tl.store(lanes, tl.load(lanes) + 1)

    values = torch.zeros(32, device="cuda")
    for _ in range(LAUNCHES):
        add_one[(1,)](values)
    return values[0]


def run_jax():
    import jax
    import numpy

    add_one = jax.jit(lambda x: x + 1)
    values = jax.device_put(numpy.zeros(32, numpy.float32))
    for _ in range(LAUNCHES):
        values = add_one(values)
    return numpy.asarray(values)[0]


def run_torch_graph():
    import torch

    values = torch.zeros(32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.add_(1)
    for _ in range(LAUNCHES):
        graph.replay()
    return values[0]


print(int(globals()["run_" + sys.argv[1].replace("-", "_")]()))
