"""Trains for a few steps inside an NVTX range. With --torch-profiler, prints what that saw of their kernels."""
import contextlib
import sys

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 6).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 128, 256, device="cuda")


def train(steps):
    for _ in range(steps):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    torch.cuda.synchronize()


train(20)
profiling = "--torch-profiler" in sys.argv
activities = [torch.profiler.ProfilerActivity.CUDA]
with torch.profiler.profile(activities=activities) if profiling else contextlib.nullcontext() as profiler:
    with torch.cuda.nvtx.range("measured"):
        train(30)
if profiling:
    events = profiler.profiler.kineto_results.events()
    on_gpu = [event for event in events if event.device_type() == torch.autograd.DeviceType.CUDA]
    kernels = [event for event in on_gpu if not event.name().startswith(("Memcpy", "Memset"))]
    print(len(kernels), sum(event.duration_ns() for event in kernels))
