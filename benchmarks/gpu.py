"""Check that a device agrees with the CPU, and time the three tests on it.

    python -m benchmarks.gpu [--rows 100000] [--device cuda] [--data FOLDER]

CUDA is unmeasured: this script has only run on a CPU, which it compares with itself.

It needs only torch, e3nn, numpy and scipy. Without --data it makes up QM9-sized molecules.
On CUDA it times each audit with graphs and without, and counts their captures and replays.
It exits with 1 if a check or a capture fails.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch

from symaudit.symmetry.audits.global_ import global_experiment, run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.preparing import prepare
from symaudit.symmetry.learning import devices
from symaudit.symmetry.learning.devices import GRAPHS_SWITCH, describe, find_device
from symaudit.symmetry.learning.scoring import Discrimination, Scorer
from symaudit.symmetry.options import Options
from symaudit.symmetry.stats.seeds import Seed

from .rows import Rows, made_up_molecules, read

CHECKED_ROWS = 3000
# About the half-width of the interval of m on that many rows.
GRAPHS_GAP = 0.02


def largest_logit_gap(rows: Rows, device: str) -> float:
    """The same weights on the same inputs and poses, here and on the CPU."""
    experiment = global_experiment(rows.sample(), Options(device="cpu"))
    group, learner = experiment.rows.group, experiment.learner
    elements, index = group.orbits(len(rows), 3, Seed(0).on("cpu")), torch.arange(len(rows))
    moved = replace(learner, inputs=tuple(part.to(device) for part in learner.inputs))
    here = Scorer(Discrimination(moved, group), Seed(0)).score(
        index.to(device), elements.to(device)
    )
    there = Scorer(Discrimination(learner, group), Seed(0)).score(index, elements)
    return float((here.cpu() - there).abs().max())


def agrees(rows: Rows, device: str) -> bool:
    """Devices draw different random numbers, so whole tests agree only within their intervals."""
    gap = largest_logit_gap(rows, device)
    print(f"largest difference between logits: {gap:.1e}")
    checks = [gap < 1e-3]
    for name, posed in (("as stored", rows), ("turned", rows.turned(seed=1))):
        found = []
        for options in (Options(device="cpu"), Options(device=device)):
            sample = posed.sample()
            local = run_local(sample, replace(options, effort="quick"))
            task = run_task(sample, sample.labels[0], options)
            found.append([run_global(sample, options), local[0], task])
        for test, cpu, other in zip(("global", "local", "task"), *found, strict=True):
            checks.append(cpu.low <= other.high and other.low <= cpu.high)
            print(
                f"{name}, {test}: cpu [{cpu.low:.3f}, {cpu.high:.3f}] {cpu.verdict}, "
                f"{device} [{other.low:.3f}, {other.high:.3f}] {other.verdict}"
            )
    return all(checks)


def graphs(on: bool) -> AbstractContextManager[object]:
    return patch.dict(os.environ, {GRAPHS_SWITCH: str(int(on))})


def graphs_agree(rows: Rows, device: str) -> bool:
    """The draws are the same, so only the order of a GPU's sums may differ."""
    found = []
    for on in (True, False):
        with graphs(on):
            found.append(run_global(rows.sample(), Options(device=device)).m)
    print(f"m with graphs {found[0]:.4f}, without {found[1]:.4f}")
    return abs(found[0] - found[1]) < GRAPHS_GAP


def time_audit(rows: Rows, options: Options) -> None:
    seconds, before, device = {}, replace(devices.graph_use), find_device(options.device)

    def timed(name: str, work: Callable[[], object]) -> object:
        start = time.perf_counter()
        result = work()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        seconds[name] = time.perf_counter() - start
        return result

    sample = rows.sample()
    timed("prepare", lambda: prepare(sample, options))
    found = timed("global", lambda: run_global(sample, options))
    timed("local", lambda: run_local(sample, options))
    timed("task", lambda: run_task(sample, sample.labels[0], options))
    parts = ", ".join(f"{name} {value:.2f}" for name, value in seconds.items())
    use = devices.graph_use
    print(
        f"{len(rows):,} rows: {sum(seconds.values()):.2f} s ({parts}); m = {found.m:.3f}; "
        f"{use.captures - before.captures} graphs, {use.replays - before.replays:,} replays"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--data", type=Path, help="a folder that holds qm9; also needs pyarrow")
    arguments = parser.parse_args()
    options = Options(device=arguments.device)
    device = find_device(options.device)
    print(f"{describe(device)}, torch {torch.__version__}")
    checked = made_up_molecules(CHECKED_ROWS)
    timed = {"made up": made_up_molecules(arguments.rows)}
    if arguments.data:
        checked = read(arguments.data, "qm9", CHECKED_ROWS)
        timed["qm9"] = read(arguments.data, "qm9", arguments.rows)
    passed = agrees(checked, arguments.device)
    print("The devices agree." if passed else "The devices DISAGREE.")
    modes = {"": False}
    if device.type == "cuda":
        modes = {"with graphs, ": True, "without graphs, ": False}
        passed &= graphs_agree(checked, arguments.device)
    for name, rows in timed.items():
        for pose, posed in (("as stored", rows), ("turned", rows.turned(seed=1))):
            for mode, on in modes.items():
                print(f"{name}, {pose}, {mode}", end="")
                with graphs(on):
                    time_audit(posed, options)
    if device.type == "cuda":
        print(f"peak device memory: {torch.cuda.max_memory_allocated(device) / 2**30:.1f} GiB")
    if failure := devices.graph_use.failure:
        print(f"A capture FAILED, and no graph was made after it: {failure}")
        passed = False
    sys.exit(not passed)


if __name__ == "__main__":
    main()
