"""Runs an MPI program with the shim and without it in turns, and prints the ratio of each row's median times.

Usage: ratios.py ROUNDS SHIM LAUNCHER... -- PROGRAM...
"""

import statistics
import subprocess
import sys
from collections import defaultdict


def main(rounds: int, shim: str, launcher: list[str], program: list[str]) -> None:
    times: defaultdict[str, dict[str, list[float]]] = defaultdict(lambda: {"": [], shim: []})
    digests: dict[str, str] = {}
    for preload in ["", shim] * rounds:
        command = [*launcher, "-n", "2", "env", f"LD_PRELOAD={preload}", *program]
        output = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)
        for name, seconds, digest in map(str.split, output.splitlines()):
            if digests.setdefault(name, digest) != digest:
                sys.exit(f"{name}: the results differ")
            times[name][preload].append(float(seconds))
    ratios = []
    for name, samples in times.items():
        native, taken = (statistics.median(seconds) for seconds in samples.values())
        ratios.append(native / taken)
        print(f"| {name} | {native / taken:.2f}× | {taken * 1e3:.2f} ms |")
    print(f"| geometric mean | {statistics.geometric_mean(ratios):.2f}× | |")


if __name__ == "__main__":
    end = sys.argv.index("--")
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:end], sys.argv[end + 1 :])
