"""How close does `bits` come to a known confinement, and what does it cost?

    python -m benchmarks.bits [--seeds 3] [--effort standard] [--only TEXT] [--data FOLDER]

Frames of aspirin are superposed on the first, and then posed uniformly within an angle. The bound
is computed for random poses too, where an audit finds no bias and skips it.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from symaudit.symmetry.audits.global_ import global_experiment
from symaudit.symmetry.audits.measures.accuracy import measure
from symaudit.symmetry.audits.measures.bits import measure_bits
from symaudit.symmetry.learning.progress import silent
from symaudit.symmetry.options import Options
from symaudit.symmetry.stats.seeds import Seed

from .rows import DEFAULT_FOLDER, Rows, read


def true_bits(degrees: float) -> float:
    angle = np.radians(degrees)
    return float(-np.log2((angle - np.sin(angle)) / np.pi))


def superposed(rows: Rows) -> Rows:
    centred = rows.changed(lambda points: points - points.mean(0))
    turns = [Rotation.align_vectors(centred.data[0], points)[0] for points in centred.data]
    return centred.rotated(Rotation.concatenate(turns).as_matrix())


def posed_within(rows: Rows, degrees: float, seed: int) -> Rows:
    rng, grid = np.random.default_rng([seed, 5]), np.linspace(0, np.radians(degrees), 10_000)
    below = grid - np.sin(grid)
    angles = np.interp(rng.uniform(0, below[-1], len(rows)), below, grid)
    axes = Rotation.random(len(rows), rng).apply([0, 0, 1])
    return rows.rotated(Rotation.from_rotvec(angles[:, None] * axes).as_matrix())


def cases(folder: Path, seed: int) -> Iterator[tuple[str, Rows, float | None]]:
    """The name, the rows and their true bits, if known."""
    aspirin = superposed(read(folder, "aspirin", 2400, seed))
    for degrees in (90, 45, 20):
        yield f"aspirin within {degrees}", posed_within(aspirin, degrees, seed), true_bits(degrees)
    yield "aspirin at random", aspirin.turned(seed), 0
    digits = read(folder, "mnist", 10_000, seed)
    yield "mnist upright", digits, 2
    yield "mnist at random", digits.turned(seed), 0
    for name in ("qm9", "qm7b_dipole", "modelnet10", "aspirin"):
        yield f"{name} as published", read(folder, name, 10_000, seed), None


def figures(rows: Rows, options: Options) -> tuple[float, float, float]:
    """m, bits, and the CPU time of bits as a share of that of preparing the rows and of m."""
    sample, seed, started = rows.sample(), Seed(options.seed), time.process_time()
    experiment = global_experiment(sample, options)
    found = measure(experiment, seed / "global", silent)
    measured = time.process_time()
    bits = measure_bits(experiment, found, seed / "bits")
    return found.m, bits, (time.process_time() - measured) / (measured - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    for seed in range(arguments.seeds):
        options = Options(seed=seed, effort=arguments.effort, device="cpu")
        for name, rows, truth in cases(arguments.data, seed):
            if arguments.only in name:
                m, bits, cost = figures(rows, options)
                known = "" if truth is None else f" of {truth:.2f}"
                line = f"{name}, seed {seed}: {bits:.2f}{known} bits, m {m:.3f}, CPU +{cost:.0%}"
                print(line, flush=True)


if __name__ == "__main__":
    main()
