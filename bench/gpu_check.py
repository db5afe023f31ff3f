"""Every check that needs a real GPU, in under 8 minutes and with no network. Usage: gpu_check.py BUILD RESULTS

BUILD is used as it is if it holds the CUDA examples, as after `make portable` elsewhere; otherwise it is built first.
RESULTS gets results.md and the recordings. The exit status is 1 if a check fails, and 77 if there is no CUDA device.
"""

import importlib.util
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
DEADLINE = time.monotonic() + 450
NO_DEVICE = 77

Command = list[str]
Report = dict[str, Any]
# Whether it passed, or None if it does not apply here; and what was measured.
Outcome = tuple[bool | None, str]


def run(command: Command, *, check: bool = True) -> subprocess.CompletedProcess[str]:
    seconds = min(90, DEADLINE - time.monotonic())
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=seconds, check=check)


def own_seconds(done: subprocess.CompletedProcess[str]) -> float:
    """The examples time their work themselves."""
    return float(re.findall(r"^seconds: (\S+)", done.stderr, re.MULTILINE)[0])


def median_seconds(*commands: Command, runs: int = 3) -> list[float]:
    rows = [[own_seconds(run(command)) for command in commands] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def kernel_totals(report: Report) -> tuple[int, int]:
    return sum(each["count"] for each in report["kernels"]), sum(each["total_ns"] for each in report["kernels"])


class Checks:
    def __init__(self, build: Path, results: Path) -> None:
        self.build, self.results, self.gpuwhy = build, results, str(build / "gpuwhy")
        self.torch = [sys.executable, str(ROOT / "examples/cuda/torch_loop.py")]

    def example(self, name: str, *arguments: str) -> Command:
        return [str(self.build / "examples/cuda" / name), *arguments]

    def recorded(self, command: Command) -> Command:
        return [self.gpuwhy, "run", "--", *command]

    def report(self, path: Path, *options: str) -> Report:
        report: Report = json.loads(
            run([self.gpuwhy, "report", str(path), "--all", "--format", "json", *options]).stdout
        )
        return report

    def record(self, name: str, command: Command, *options: str) -> tuple[Report, str]:
        done = run([self.gpuwhy, "run", "--save", str(self.results / name), "--", *command], check=False)
        (self.results / f"{name}.txt").write_text(done.stderr)
        return self.report(self.results / name, *options), done.stdout

    def launches(self, how: str) -> Outcome:
        report, _ = self.record(how, self.example("launches", how, "1000", "100"), "--range", "loop")
        count, ns = kernel_totals(report)
        whole = report["complete"] == (how != "kill")
        return count == 100 and 0.95e8 < ns < 1.1e8 and whole, f"{count} of 100 kernels, {ns / 1e6:.1f} of 100 ms"

    def pair(self, code: str) -> Outcome:
        slow, fixed = self.example("pairs", code, "slow"), self.example("pairs", code, "fixed")
        report, output = self.record(code, slow)
        found = next((each for each in report["findings"] if each["code"] == code), None)
        if not found or output != run(fixed).stdout:
            return False, "the finding is missing" if not found else "the results differ"
        before, after = median_seconds(slow, fixed, runs=1)
        predicted = (found["saving_ns"] or 0) / 1e9
        text = f"of {before * 1e3:.0f} ms, {(before - after) * 1e3:.0f} saved and {predicted * 1e3:.0f} predicted"
        return abs(predicted - (before - after)) <= 0.1 * before, text

    def gemv(self) -> Outcome:
        kernel = self.record("gemv", self.example("gemv_loop"))[0]["kernels"][0]
        rate = (kernel["bytes"] or 0) / kernel["total_ns"]
        return kernel["flops"] == 100 * 2 * 150000 * 1038, f"{kernel['count']} kernels at {rate:.0f} GB/s"

    def overhead(self) -> Outcome:
        command = self.example("launches", "plain", "1000", "1000")
        plain, recorded = median_seconds(command, self.recorded(command))
        return recorded <= 1.02 * plain, f"{recorded / plain:.3f} times the plain run"

    def torch_kernels(self) -> Outcome:
        trace = self.results / "torch.json"
        run([*self.torch, "4096", "50", str(trace)])
        theirs = kernel_totals(self.report(trace))
        ours = kernel_totals(self.record("torch", [*self.torch, "4096", "50"])[0])
        text = f"{ours[0]} kernels in {ours[1] / 1e6:.1f} ms; its profiler has {theirs[0]} in {theirs[1] / 1e6:.1f} ms"
        return ours[0] == theirs[0] and abs(ours[1] - theirs[1]) <= 0.05 * theirs[1], text

    def torch_overhead(self) -> Outcome:
        command = [*self.torch, "16", "10000"]
        profiled = [*command, str(self.results / "torch-launches.json.gz")]
        plain, ours, theirs = median_seconds(command, self.recorded(command), profiled)
        return ours <= theirs, f"{ours / plain:.2f} times the plain run; its profiler takes {theirs / plain:.2f} times"

    def cupy(self) -> Outcome:
        report, _ = self.record("cupy", [sys.executable, str(ROOT / "examples/cuda/cupy_loop.py")])
        count = sum(each["count"] for each in report["kernels"] if "twice" in each["name"])
        return count == 100, f"{count} of 100 kernels"

    def opencl(self) -> Outcome:
        command = [str(self.build / "examples/needless_sync_slow"), "500000", "200000", "50"]
        if not Path(command[0]).exists() or run(command, check=False).returncode:
            return None, "no OpenCL device"
        report, _ = self.record("opencl", command)
        count = kernel_totals(report)[0]
        return count == 50, f"{count} of 50 kernels on {', '.join(each['name'] for each in report['devices'])}"

    def program(self, path: str, *arguments: str) -> Outcome:
        """One that judges itself. Its output is kept."""
        if not (self.build / path).exists():
            return None, "not built"
        done = run([str(self.build / path), *arguments], check=False)
        name = f"{Path(path).name}.txt"
        (self.results / name).write_text(done.stdout + done.stderr)
        return done.returncode == 0, f"see {name}"

    def probe(self) -> Outcome:
        start = time.monotonic()
        run([self.gpuwhy, "probe", "--device", "cuda:0", "--format", "json", "-o", str(self.results / "profile.json")])
        seconds = time.monotonic() - start
        return seconds <= 15, f"{seconds:.1f} s; see profile.json"

    def on_cuda(self) -> Iterator[tuple[str, Callable[[], Outcome]]]:
        yield "probe", self.probe
        for path in (
            "tests/test_conformance",
            "tests/test_products",
            "tests/test_sweeps",
            "tests/test_launching",
            "tests/test_stream",
            "bench/timer",
            "bench/ceilings",
        ):
            yield path, partial(self.program, path, "cuda:0")
        for how in "plain", "graph", "fork", "reset", "_exit", "kill":
            yield f"launches: {how}", partial(self.launches, how)
        yield "cuBLAS GEMV", self.gemv
        yield "overhead with 1 ms kernels", self.overhead
        for code in run(self.example("pairs")).stdout.split():
            yield code, partial(self.pair, code)
        for module, name, check in (
            ("cupy", "CuPy", self.cupy),
            ("torch", "PyTorch: kernels", self.torch_kernels),
            ("torch", "PyTorch: overhead when bound by launches", self.torch_overhead),
        ):
            yield name, check if importlib.util.find_spec(module) else lambda: (None, "not installed")


def attempt(check: Callable[[], Outcome]) -> Outcome:
    try:
        return check()
    except subprocess.CalledProcessError as error:
        return False, " ".join(error.stderr.split())[-200:]
    except (subprocess.TimeoutExpired, LookupError, OSError) as error:
        return False, repr(error)[-200:]


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    build, results = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    if results.exists() and any(results.iterdir()):
        sys.exit(f"{results} is not empty: choose another folder")
    if not (build / "examples/cuda/pairs").exists():
        subprocess.run(["make", "-C", ROOT, f"BUILD={build}", "all", "cuda-examples"], check=True)
    results.mkdir(parents=True, exist_ok=True)
    checks = Checks(build, results)
    has_cuda, why_not = attempt(lambda: (bool(run(checks.example("launches", "plain", "0", "1"))), ""))
    listed = list(checks.on_cuda()) if has_cuda else [("CUDA", lambda: (None, why_not))]
    failed = False
    with (results / "results.md").open("w") as table:
        table.write("| check | result | measured |\n|---|---|---|\n")
        for name, check in [("OpenCL", checks.opencl), *listed]:
            passed, text = attempt(check)
            failed |= passed is False
            for out in table, sys.stdout:
                print(
                    f"| {name} | {'skipped' if passed is None else 'ok' if passed else 'FAILED'} | {text} |",
                    file=out,
                    flush=True,
                )
    return 1 if failed else 0 if has_cuda else NO_DEVICE


if __name__ == "__main__":
    sys.exit(main())
