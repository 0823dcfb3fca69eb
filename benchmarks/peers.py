"""The global test beside the paper's protocol, sbi's c2st and hyppo's MMD, on the same rows.

    python -m benchmarks.peers [--sets qm9 ...] [--repeats 50] [--data FOLDER]
    python -m benchmarks.peers --tune      the transformer's learning rate, on other rows of qm9

It needs `pip install ".[peers]"`. Times are wall seconds from arrays in memory to a result.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from symaudit.symmetry import global_test
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.clouds.transformer import transformer_learner
from symaudit.symmetry.learning.learner import Learner
from symaudit.symmetry.options import Options

from .rows import DEFAULT_FOLDER, Rows, read

T = TypeVar("T")
ROWS = {"qm9": 10_000, "qm7b_dipole": 1443, "modelnet10": 2000, "mnist": 10_000}
FEW_ROWS, LEVEL = 40, 0.01
RATES, TUNING_ROWS = (3e-4, 1e-3, 3e-3), 5000


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def ours(rows: Rows, **options: Any) -> Any:
    return global_test(rows.data, species=rows.species, device="cpu", **options)


def two_samples(rows: Rows, seed: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The paper's stored and turned halves as flat rows: centred, padded, in stored order."""
    rows = rows[np.random.default_rng(seed).permutation(len(rows))]
    if not rows.images:
        rows = rows.changed(lambda points: points - points.mean(0))
    half, width = len(rows) // 2, max(row.size for row in rows.data)
    stored, turned = rows.data[:half], rows.turned(seed).data[half : 2 * half]
    flat = np.array([np.pad(row.ravel(), (0, width - row.size)) for row in stored + turned], "f4")
    return flat[:half], flat[half:]


def sbi_m(rows: Rows) -> tuple[float, float]:
    """The accuracy, and half the width of its binomial interval."""
    from sbi.utils.metrics import c2st

    stored, turned = map(torch.from_numpy, two_samples(rows, 0))
    m = float(c2st(stored, turned))
    return m, 1.96 * (m * (1 - m) / len(rows)) ** 0.5


def hyppo_p_value(rows: Rows, seed: int) -> float:
    from hyppo.ksample import MMD

    stored, turned = (half.astype(float) for half in two_samples(rows, seed))
    return MMD().test(stored, turned, auto=False, random_state=seed).pvalue


def compare_m(rows: Rows) -> None:
    def show(name: str, m: float, margin: float, seconds: float) -> None:
        print(f"  {name:<22} m = {m:.3f} ± {margin:.3f} {seconds:8.2f} s", flush=True)

    cases: dict[str, dict[str, Any]] = {"quick": {"effort": "quick"}, "standard": {}}
    if not rows.images:
        cases |= {f"{name}, ordered": {**given, "ordered": True} for name, given in cases.items()}
    for name, options in {**cases, "the paper's protocol": {"protocol": "paper"}}.items():
        found, seconds = timed(partial(ours, rows, **options))
        show(name, found.m, (found.high - found.low) / 2, seconds)
    figures, seconds = timed(partial(sbi_m, rows))
    show("sbi c2st", *figures, seconds)
    print(f"  {'all our tests':<22} {timed(partial(whole_audit, rows))[1]:26.2f} s", flush=True)


def whole_audit(rows: Rows) -> None:
    sample, options = rows.sample(), Options(device="cpu")
    run_diagnosis(sample, options, overall=run_global(sample, options))
    run_local(sample, options)
    run_task(sample, sample.labels[0], options)


def compare_power(rows: Rows, repeats: int) -> None:
    tests: dict[str, Callable[[Rows, int], float]] = {
        "quick": lambda few, seed: ours(few, seed=seed, effort="quick").p_value,
        "hyppo MMD": hyppo_p_value,
    }
    for name, test in tests.items():
        runs = [timed(partial(test, rows.some(FEW_ROWS, seed), seed)) for seed in range(repeats)]
        found, seconds = sum(p <= LEVEL for p, _ in runs), np.median([s for _, s in runs])
        print(f"  {name:<22} {FEW_ROWS} rows: {found} of {repeats} {seconds:6.2f} s", flush=True)


def tune(folder: Path, device: str) -> None:
    """On rows that the comparison, which takes the first of this order, does not score."""
    whole, count = read(folder, "qm9"), ROWS["qm9"]
    sample = whole[np.random.default_rng(0).permutation(len(whole))[count:][:TUNING_ROWS]].sample()

    def at_rate(rate: float, rows: Any) -> Learner:
        learner = transformer_learner(rows.blocks, rows.view)
        return replace(learner, recipe=replace(learner.recipe, learning_rate=rate))

    for rate in RATES:
        options = Options(protocol="paper", device=device)
        found = run_global(sample, options, scorer=partial(at_rate, rate))
        print(f"learning rate {rate:g}: m = {found.m:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--repeats", type=int, default=50, help="samples for each power")
    parser.add_argument("--tune", nargs="?", const="cpu", metavar="DEVICE")
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    if arguments.tune:
        return tune(arguments.data, arguments.tune)
    warnings.simplefilter("ignore")
    for name in arguments.sets:
        rows = read(arguments.data, name, ROWS[name])
        # Imports and first calls are paid once per process, by every method.
        ours(rows.some(100), effort="quick")
        sbi_m(rows.some(100))
        print(f"{name}, {len(rows):,} rows")
        compare_m(rows)
        if arguments.repeats:
            compare_power(rows, arguments.repeats)


if __name__ == "__main__":
    main()
