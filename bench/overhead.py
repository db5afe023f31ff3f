"""What recording adds to a launch. Usage: overhead.py BUILD

Runs with and without the recorder alternate, and each figure is the median of the pairs.
"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

PAIRS = 61
# With one CPU, the recorder's work cannot hide on another core, and wake-ups across cores do not drown it in noise.
CASES = [
    ("empty kernels, a wait every 1,000, one CPU", ["0", "1000", "2000", "25"], True),
    ("empty kernels, a wait after each, one CPU", ["0", "1", "2000", "25"], True),
    ("empty kernels, a wait every 1,000, two CPUs", ["0", "1000", "2000", "25"], False),
    ("millisecond kernels, a wait after each, two CPUs", ["800000", "1", "10", "21"], False),
]


def launch_ns(command: list[str], one_cpu: bool) -> float:
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if one_cpu else []
    environment = {**os.environ, "POCL_MAX_PTHREAD_COUNT": "1"}
    return float(subprocess.run(pin + command, env=environment, capture_output=True, check=True).stdout)


def main() -> None:
    build = Path(sys.argv[1])
    print("| loop | a launch, plain | recording adds | middle half of the pairs | ratio |\n|---|---|---|---|---|")
    for name, arguments, one_cpu in CASES:
        plain = [str(build / "bench/launch_loop"), *arguments]
        recorded = [str(build / "gpuwhy"), "run", "--", *plain]
        pairs = [(launch_ns(plain, one_cpu), launch_ns(recorded, one_cpu)) for _ in range(PAIRS)]
        low, added, high = statistics.quantiles([(b - a) / 1000 for a, b in pairs])
        base = statistics.median(a for a, _ in pairs) / 1000
        ratio = statistics.median(b / a for a, b in pairs)
        print(f"| {name} | {base:.1f} µs | {added:.2f} µs | {low:.2f} to {high:.2f} | {ratio:.3f} |", flush=True)


if __name__ == "__main__":
    main()
