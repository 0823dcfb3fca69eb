"""Do the verdicts hold on real rows that were saved the way people save them?

    python -m benchmarks.ordinary [--audits 1000] [--first 0] [--jobs 2] [--log FILE]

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
from typing import Any, NamedTuple

import numpy as np
import torch

from symaudit.symmetry import GlobalResult, global_test, local_test, task_test
from symaudit.symmetry.results import BIAS_GRADES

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
ROW_COUNTS = (150, 400, 1100)
MANY_ROWS = 1000
CHANCE, CHANCE_OF_FEW = 0.3, 0.1
_COPYING = {"repeat", "augment", "augment fully"}
_BOX_SIDE = 20.0


@dataclass(frozen=True)
class Outcome:
    """`claims` names the tests that found something in the randomly posed rows.

    `found` is None where the rows as published have no known bias. `near_duplicates` has an entry
    for each of the two arms whose rows are independent.
    """

    number: int
    name: str
    chain: list[str]
    independent_rows: int
    verdict: str
    label_verdict: str
    claims: list[str]
    found: bool | None
    near_duplicates: list[bool]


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


def arguments_for(rows: Rows, seed: int) -> dict[str, Any]:
    given = {"species": rows.species, "cell": rows.cell, "group": "c4" if rows.images else "so3"}
    return given | {"seed": seed, "effort": "quick", "device": "cpu"}


def arms(folder: Path, number: int) -> tuple[dict[str, Habit], Rows, Rows]:
    """The chain, and the rows after it: those in random poses, and those as published."""
    rng = np.random.default_rng([number, 5])
    rows = published(folder, SETS[number % len(SETS)], rng.choice(ROW_COUNTS), number)
    chain = draw_chain(rows.images, rng)
    return chain, saved(rows.turned(number), chain, number), saved(rows, chain, number)


def audit(folder: Path, number: int) -> Outcome:
    name, (chain, turned, stored) = SETS[number % len(SETS)], arms(folder, number)
    given = arguments_for(turned, number)
    whole = global_test(turned.data, **given)
    label = task_test(turned.data, turned.label, kind=turned.kind, **given)
    # A crop to 4:3 does make the frames oblong, and saying so is right.
    parts = [part for part in whole.parts if part.part != "frame" or "crop" not in chain]
    verdicts = {
        "global": [whole.verdict],
        "part": [part.verdict for part in parts],
        "local": [scale.verdict for scale in local_test(turned.data, **given)],
    }
    claims = [test for test, each in verdicts.items() if BIAS_GRADES.keys() & each]
    claims += ["task"] * (label.verdict == "informative")

    as_published = global_test(stored.data, **arguments_for(stored, number))
    is_biased = name not in UNKNOWN_BIAS and "augment fully" not in chain
    independent = [] if name in DEPENDENT or _COPYING & chain.keys() else [whole, as_published]
    return Outcome(
        number=number,
        name=name,
        chain=list(chain),
        independent_rows=len(turned) if not _COPYING & chain.keys() else 0,
        verdict=whole.verdict,
        label_verdict=label.verdict,
        claims=claims,
        found=as_published.verdict in BIAS_GRADES if is_biased else None,
        near_duplicates=list(map(_speaks_of_copies, independent)),
    )


def _speaks_of_copies(result: GlobalResult) -> bool:
    codes = {"near_duplicates", "turned_copies", "few_independent_poses"}
    return any(warning.code in codes for warning in result.warnings)


def shares(outcomes: Sequence[Outcome]) -> Iterator[Share]:
    yield Share("A false claim", [bool(each.claims) for each in outcomes], most=0.02)
    for test in ("global", "part", "local", "task"):
        yield Share(f"  by the {test} test", [test in each.claims for each in outcomes])
    for step in sorted({step for each in outcomes for step in each.chain}):
        cases = [bool(each.claims) for each in outcomes if step in each.chain]
        yield Share(f"  after {step}", cases, most=0.05)
    for name in dict.fromkeys(SETS):
        yield Share(f"  on {name}", [bool(each.claims) for each in outcomes if each.name == name])
    many = [each for each in outcomes if each.independent_rows >= MANY_ROWS]
    for what, key in (("bias", "verdict"), ("label", "label_verdict")):
        cases = [getattr(each, key) == "inconclusive" for each in many]
        yield Share(f"Inconclusive on the {what}, with {MANY_ROWS:,} rows", cases, most=0.15)
    found = [each.found for each in outcomes if each.found is not None]
    yield Share("The bias is found as published", found, least=0.95)
    warned = [case for each in outcomes for case in each.near_duplicates]
    yield Share("Independent rows are called copies", warned, most=0.02)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the number, and seed, to start at")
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
        for outcome in pool.imap_unordered(partial(audit, arguments.data), missing):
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
