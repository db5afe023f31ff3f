"""A PyTorch loop. Usage: torch_loop.py SIZE STEPS [TRACE]; with TRACE it runs under PyTorch's own profiler."""

import contextlib
import sys
import time

import torch


def main() -> None:
    size, steps, trace = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) if trace else None
    with profiler or contextlib.nullcontext():
        matrix = torch.zeros(size, size, device="cuda")
        (matrix @ matrix).relu_()
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            (matrix @ matrix).relu_()
        torch.cuda.synchronize()
        print(f"seconds: {time.perf_counter() - start}", file=sys.stderr)
    if profiler:
        profiler.export_chrome_trace(trace[0])


if __name__ == "__main__":
    main()
