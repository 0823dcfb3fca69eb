"""Do the verdicts hold on real rows that were saved the way people save them?

    python -m benchmarks.ordinary [--audits 1000] [--first 0] [--local-every 1] [--log FILE]

Each audit puts rows in random poses, passes them through a random chain of habits, and runs the
three tests at quick effort. The same chain then gets the rows as published. It exits with 1 if a
target is missed.
"""

import argparse
import json
import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from symaudit.symmetry.arrays import usable_sample
from symaudit.symmetry.audits.global_ import global_experiment, measure_parts
from symaudit.symmetry.audits.local import measure_local
from symaudit.symmetry.audits.measures.accuracy import measure, measure_moments
from symaudit.symmetry.audits.measures.verdicts import judge
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.preparing import prepare
from symaudit.symmetry.kinds.rows import Arrays
from symaudit.symmetry.learning.progress import silent
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample
from symaudit.symmetry.stats.levels import ALPHA
from symaudit.symmetry.stats.seeds import Seed

from .habits import pixels, points
from .habits.common import Habit, keep_few
from .rows import DEFAULT_FOLDER, Rows, read

# Clouds, molecules, periodic rows and images get a quarter each.
SETS = (
    *("modelnet10", "qm9", "mp20", "mnist"),
    *("modelnet10", "qm7b_dipole", "mp20", "clothing"),
    *("modelnet10", "qm9", "mp20", "mnist"),
    *("modelnet10", "qm9", "qm9 in a box", "clothing"),
    *("modelnet10", "aspirin", "mp20", "blood_smears"),
)
# As published, the frames of aspirin are one trajectory, and blood cells have no known "up".
DEPENDENT, UNKNOWN_BIAS = {"aspirin"}, {"blood_smears"}
ROW_COUNTS = (120, 120, 440, 440, 1100)
MANY_ROWS = 1000
CHANCE, CHANCE_OF_FEW = 0.3, 0.1
_COPYING = {"repeat", "augment", "augment fully"}
_BOX_SIDE, _CLOUD_POINTS = 20.0, 256


@dataclass(frozen=True)
class Outcome:
    """`claims` says of each test that ran whether it found something in the randomly posed rows.

    `found` is None where the rows as published have no known bias. `warnings` holds those about
    copies, for each of the two arms whose rows are independent.
    """

    number: int
    name: str
    chain: list[str]
    claims: dict[str, bool]
    inconclusive: dict[str, bool]
    found: bool | None
    warnings: list[list[str]]

    @property
    def is_false(self) -> bool:
        return any(self.claims.values())


class Share(NamedTuple):
    what: str
    cases: list[bool]
    least: float = 0
    most: float = 1

    @property
    def missed(self) -> bool:
        return bool(self.cases) and not self.least <= np.mean(self.cases) <= self.most


def published(folder: Path, name: str, count: int, seed: int) -> Rows:
    """With a label that no habit and no turn changes."""
    rows = read(folder, name.removesuffix(" in a box"), count, seed)
    if name == "modelnet10":
        rows = rows.changed(lambda points: points[:_CLOUD_POINTS])
    if name.endswith(" in a box"):
        cell = np.tile(_BOX_SIDE * np.eye(3), (len(rows), 1, 1))
        rows = replace(rows.changed(lambda x: x - x.mean(0) + _BOX_SIDE / 2), cell=cell)
    if rows.kind not in ("class", "scalar"):
        sizes = np.linalg.norm(rows.label.reshape(len(rows), -1), axis=1)
        rows = replace(rows, label=sizes, kind="scalar")
    if len(set(rows.label.tolist())) == 1:
        rows = replace(rows, label=np.array([row.mean() for row in rows.data]), kind="scalar")
    return rows


def draw_chain(images: bool, rng: np.random.Generator) -> dict[str, Habit]:
    kind = pixels if images else points
    chosen = [("keep few", keep_few)] if rng.random() < CHANCE_OF_FEW else []
    middle = list(kind.HABITS.items())
    steps = [*(middle[place] for place in rng.permutation(len(middle))), *kind.LAST_HABITS.items()]
    return dict(chosen + [step for step in steps if rng.random() < CHANCE])


def saved(rows: Rows, chain: dict[str, Habit], seed: int) -> Rows:
    for place, habit in enumerate(chain.values()):
        rows = habit(rows, np.random.default_rng([seed, 6, place]))
    return rows


def as_sample(rows: Rows) -> Sample:
    """Read as the array functions read them, but once for all tests."""
    given = Arrays(rows.data, "c4" if rows.images else "so3", rows.species, rows.cell)
    return usable_sample(given, None, label=("label", rows.kind, rows.label))[0]


def arms(folder: Path, number: int) -> tuple[dict[str, Habit], Rows, Rows]:
    """The chain, and the rows after it: those in random poses, and those as published."""
    rng = np.random.default_rng([number, 5])
    rows = published(folder, SETS[number % len(SETS)], rng.choice(ROW_COUNTS), number)
    chain = draw_chain(rows.images, rng)
    return chain, saved(rows.turned(number), chain, number), saved(rows, chain, number)


def shows_bias(sample: Sample, options: Options) -> bool:
    """Whether the global verdict is one of bias. The moments often say so without any training."""
    experiment, seed = global_experiment(sample, options), Seed(options.seed) / "global"
    if measure_moments(experiment, seed) <= ALPHA:
        return True
    return measure(experiment, seed, silent).p_value <= ALPHA


def copy_warnings(sample: Sample, options: Options) -> list[str]:
    return [caveat.code for caveat in prepare(sample, options).units.caveats]


def audit(folder: Path, local_every: int, number: int) -> Outcome:
    name, (chain, turned, stored) = SETS[number % len(SETS)], arms(folder, number)
    options = Options(seed=number, effort="quick", device="cpu")
    sample, as_published = as_sample(turned), as_sample(stored)
    copied = bool(_COPYING & chain.keys())

    # A p-value within the level always gives a verdict of bias, and no other does. So the power
    # check is needed only where `inconclusive` is counted.
    experiment, seed = global_experiment(sample, options), Seed(number)
    whole = measure(experiment, seed / "global", silent)
    parts = measure_parts(experiment, options, silent)
    if {"crop", "pad", "shift"} & chain.keys():
        parts.pop("frame", None)  # they do make the frames oblong or lopsided
    label = run_task(sample, sample.labels[0], options)
    claims = {"global": whole.p_value <= ALPHA, "task": label.verdict == "informative"}
    if parts:
        claims["part"] = any(part.p_value <= ALPHA for _, part in parts.values())
    if number // len(SETS) % local_every == 0:
        scales = measure_local(sample, options, silent)
        claims["local"] = any(scale.p_value <= ALPHA for *_, scale in scales)
    inconclusive = {}
    if not copied and len(sample) >= MANY_ROWS:
        verdict = judge(experiment, whole.m, whole.p_value, seed / "planted", silent).name
        inconclusive = {"bias": verdict == "inconclusive", "label": label.verdict == "inconclusive"}

    is_biased = name not in UNKNOWN_BIAS and "augment fully" not in chain
    independent = [] if name in DEPENDENT or copied else [sample, as_published]
    return Outcome(
        number=number,
        name=name,
        chain=list(chain),
        claims=claims,
        inconclusive=inconclusive,
        found=shows_bias(as_published, options) if is_biased else None,
        warnings=[copy_warnings(each, options) for each in independent],
    )


def shares(outcomes: Sequence[Outcome]) -> Iterator[Share]:
    yield Share("A false claim", [each.is_false for each in outcomes], most=0.02)
    for test in ("global", "part", "local", "task"):
        cases = [each.claims[test] for each in outcomes if test in each.claims]
        yield Share(f"  by the {test} test", cases)
    for step in sorted({step for each in outcomes for step in each.chain}):
        cases = [each.is_false for each in outcomes if step in each.chain]
        yield Share(f"  after {step}", cases, most=0.05)
    for name in dict.fromkeys(SETS):
        yield Share(f"  on {name}", [each.is_false for each in outcomes if each.name == name])
    for what in ("bias", "label"):
        cases = [each.inconclusive[what] for each in outcomes if each.inconclusive]
        yield Share(f"Inconclusive on the {what}, with {MANY_ROWS:,} rows", cases, most=0.15)
    found = [each.found for each in outcomes if each.found is not None]
    yield Share("The bias is found as published", found, least=0.95)
    warned = [codes for each in outcomes for codes in each.warnings]
    for code, most in (
        ("near_duplicates", 0.02),
        ("turned_copies", 1),
        ("few_independent_poses", 1),
    ):
        yield Share(f"Independent rows get {code}", [code in each for each in warned], most=most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the number, and seed, to start at")
    parser.add_argument("--local-every", type=int, default=1, help="the local test takes longest")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--log", type=Path, help="gets a line per audit; a rerun goes on from it")
    arguments = parser.parse_args()
    log = arguments.log
    lines = log.read_text().splitlines() if log and log.exists() else []
    done = {outcome.number: outcome for outcome in (Outcome(**json.loads(x)) for x in lines)}
    numbers = range(arguments.first, arguments.first + arguments.audits)
    context = multiprocessing.get_context("spawn")
    with context.Pool(arguments.jobs, torch.set_num_threads, [1]) as pool:
        missing = [number for number in numbers if number not in done]
        for outcome in pool.imap_unordered(
            partial(audit, arguments.data, arguments.local_every), missing
        ):
            done[outcome.number] = outcome
            if log:
                with log.open("a") as file:
                    print(json.dumps(asdict(outcome)), file=file)
    found = list(shares([done[number] for number in numbers]))
    for share in found:
        print(f"{share.what}: {sum(share.cases)} of {len(share.cases)}{' MISSED' * share.missed}")
    sys.exit(any(share.missed for share in found))


if __name__ == "__main__":
    main()
