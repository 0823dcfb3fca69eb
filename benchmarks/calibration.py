"""How often do the tests cry bias on real rows in random poses?

    python -m benchmarks.calibration [--audits 200] [--jobs 2] [--device cpu] [--data FOLDER]
        [--only ARM ...]

It exits with 1 if more than a tenth of the audits reject, or of the intervals miss.
"""

import argparse
import multiprocessing
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from symaudit.symmetry.audits.advice import correct_for_labels
from symaudit.symmetry.audits.global_ import global_experiment, per_class, row_scores
from symaudit.symmetry.audits.local import measure_local
from symaudit.symmetry.audits.measures.accuracy import measure
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.learning.progress import silent
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Label, Sample
from symaudit.symmetry.stats.levels import ALPHA
from symaudit.symmetry.stats.seeds import Seed

from .angles import INTERPOLATIONS, at_any_angle
from .rows import DEFAULT_FOLDER, Rows, read

LEVEL, ALLOWED_SHARE = 0.05, 0.1
AT_VERDICT_LEVEL = f"one of these three tests rejects at {ALPHA}"
SETS = ("qm9", "qm7b_dipole", "modelnet10", "mnist", "aspirin")
IMAGE_SETS = ("mnist", "clothing", "mnist", "blood_smears")
ARMS = ("without-units", "with-units", "any-angle")
# Both sides of the size below which the test cross-fits.
UNIT_COUNTS = (40, 120, 420)
COPIES = 4


def null_sample(folder: Path, number: int, with_units: bool) -> Sample:
    """Real rows in random poses."""
    name, count = SETS[number % len(SETS)], UNIT_COUNTS[number % len(UNIT_COUNTS)]
    rows, units = read(folder, name, count * (COPIES if with_units else 1), number), None
    if name == "modelnet10":
        rows = rows.changed(lambda points: points[:64])
    if with_units and name == "aspirin":
        units = np.arange(len(rows)) // COPIES
    elif with_units:
        rows, units = rows.some(count, number).copied(COPIES, 0.03, number)
    return _labelled(rows, rows.turned(number, units), units)


def any_angle_sample(folder: Path, number: int) -> Sample:
    """Real images, each turned by a uniform angle, with one interpolation for all."""
    name, count = IMAGE_SETS[number % len(IMAGE_SETS)], UNIT_COUNTS[number % len(UNIT_COUNTS)]
    rows = read(folder, name, count, number)
    interpolation = list(INTERPOLATIONS)[number % len(INTERPOLATIONS)]
    return _labelled(rows, at_any_angle(rows, interpolation, number), None)


def _labelled(stored: Rows, rows: Rows, units: NDArray[np.int64] | None) -> Sample:
    """With their own label, and a class that follows their spread as `stored`."""
    spread = np.array([row.var() if rows.images else row.var(0).sum() for row in stored.data])
    classes = Label.from_rows(
        "spread", "class", np.digitize(spread, np.quantile(spread, [0.5, 0.85]))
    )
    sample = rows.sample(units)
    return replace(sample, labels=(*sample.labels, classes))


def errors(sample: Sample, options: Options) -> dict[str, list[bool]]:
    """Which claims of one audit of symmetric data are false."""
    experiment = global_experiment(sample, options)
    found = measure(experiment, Seed(options.seed) / "global", silent)
    local = [scale for *_, scale in measure_local(sample, options, silent)]
    classes = per_class(row_scores(experiment, found), sample.labels[1])
    tasks = correct_for_labels([run_task(sample, label, options) for label in sample.labels])
    tasks = [task for task in tasks if task.t is not None]
    p_values = {
        "global rejects": found.p_value,
        "local rejects at any scale": min((scale.p_value for scale in local), default=1),
        "task rejects for any label": min((task.p_value for task in tasks), default=1),
    }
    return {
        **{claim: [p_value <= LEVEL] for claim, p_value in p_values.items()},
        AT_VERDICT_LEVEL: [p_value <= ALPHA for p_value in p_values.values()],
        "global interval misses 0.5": [not found.low <= 0.5 <= found.high],
        "local interval misses 0.5": [not scale.low <= 0.5 <= scale.high for scale in local],
        "any class's interval misses 0.5": [any(not c.low <= 0.5 <= c.high for c in classes)],
        "interval of t misses 1": [not task.low <= 1 <= task.high for task in tasks],
    }


def audit(folder: Path, device: str, arm: str, number: int) -> dict[str, list[bool]]:
    options = Options(seed=number, effort="quick", device=device)
    if arm == "any-angle":
        return errors(any_angle_sample(folder, number), replace(options, group="so2"))
    return errors(null_sample(folder, number, arm == "with-units"), options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--only", nargs="+", choices=ARMS, default=ARMS)
    arguments = parser.parse_args()
    worst = 0.0
    with multiprocessing.get_context("spawn").Pool(
        arguments.jobs, torch.set_num_threads, [1]
    ) as pool:
        for arm in arguments.only:
            counts = defaultdict(list)
            one = partial(audit, arguments.data, arguments.device, arm)
            for found in pool.imap_unordered(one, range(arguments.audits)):
                for claim, false in found.items():
                    counts[claim] += false
            print(arm)
            for claim, false in counts.items():
                print(f"  {claim}: {sum(false)} of {len(false)}", flush=True)
                worst = max(worst, np.mean(false))
    sys.exit(int(worst > ALLOWED_SHARE))


if __name__ == "__main__":
    main()
