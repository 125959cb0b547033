"""Fails on the GPU through a framework, in the way that its argument names."""
import sys

import torch
import triton
import triton.language as tl


@triton.jit
def poke(pointer, far):
    tl.store(pointer + far, 1.0)  # triton


values = torch.zeros(8, device="cuda")
if sys.argv[1] == "torch":
    values[torch.tensor([99], device="cuda")] += 1
if sys.argv[1] == "triton":
    poke[(1,)](values, 1 << 38)
if sys.argv[1] == "memory":
    held = torch.empty(3 << 30, dtype=torch.uint8, device="cuda")
    torch.empty(1 << 40, dtype=torch.uint8, device="cuda")
if sys.argv[1] == "host":
    import ctypes
    ctypes.string_at(8)  # host
torch.cuda.synchronize()
