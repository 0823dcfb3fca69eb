"""Time and peak memory of the three tests, at ten times the rows and ten times the points.

python -m benchmarks.scaling [--data FOLDER]
"""

import argparse
import multiprocessing
import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.options import Options

from .rows import DEFAULT_FOLDER, Rows, read

# The set, its rows, and how often each point is repeated with a little noise.
CASES = (("qm9", 4000, 1), ("qm9", 40_000, 1), ("modelnet10", 2000, 1), ("modelnet10", 2000, 10))


def three_tests(rows: Rows, effort: str) -> None:
    sample, options = rows.sample(), Options(device="cpu", effort=effort)
    run_global(sample, options)
    run_local(sample, options)
    run_task(sample, sample.labels[0], options)


def cost(folder: Path, name: str, count: int, repeats: int) -> str:
    rows, rng = read(folder, name, count), np.random.default_rng(0)
    three_tests(rows.some(50), "quick")
    if repeats > 1:
        data = [rng.normal(row.repeat(repeats, 0), 0.01 * row.std()) for row in rows.data]
        rows = replace(rows, data=data)
    start = time.perf_counter()
    three_tests(rows, "standard")
    seconds, points = time.perf_counter() - start, np.mean([len(row) for row in rows.data])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return f"{name}, {count:,} rows of {points:,.0f} points: {seconds:.1f} s, {peak:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    folder = parser.parse_args().data
    for case in CASES:
        # A process each, since a peak never falls.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(cost, (folder, *case)), flush=True)


if __name__ == "__main__":
    main()
