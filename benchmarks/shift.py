"""How often the shift test says `shifted` of real rows, whose poses do or do not differ."""

import argparse
from collections import Counter
from pathlib import Path

from symaudit.symmetry.audits.shift.comparison import run_shift
from symaudit.symmetry.options import Options

from . import shift_cases as cases
from .rows import DEFAULT_FOLDER
from .shift_cases import Case

_SETS = ("qm9", "qm7b_dipole", "modelnet10", "mnist", "mp20")
_OTHER_CONTENTS: list[tuple[str, Case, int]] = [
    ("qm9", cases.other_sizes, 20),
    ("qm9", cases.other_elements, 20),
    ("qm7b_dipole", cases.other_elements, 10),
    ("mp20", cases.other_elements, 10),
    ("mnist", cases.other_classes, 20),
    ("modelnet10", cases.other_classes, 20),
    ("mnist", cases.one_new_class, 10),
    ("modelnet10", cases.one_new_class, 10),
    ("aspirin", cases.other_temperatures, 20),
]
# Per question: the set, how the pair is made of it, and how many audits.
QUESTIONS: dict[str, list[tuple[str, Case, int]]] = {
    "random": [(name, cases.in_random_poses(cases.alike), 12) for name in _SETS],
    "quarter": [(name, cases.quarter_turned(cases.alike), 18) for name in _SETS],
    "contents": _OTHER_CONTENTS,
    "both-random": [(name, cases.both_random, 12) for name in _SETS],
    "covered": [(name, cases.covered, 4) for name in _SETS],
    "contents-random": [(n, cases.in_random_poses(case), 2) for n, case, _ in _OTHER_CONTENTS],
    "contents-quarter": [(n, cases.quarter_turned(case), 3) for n, case, _ in _OTHER_CONTENTS],
}
# The rules were developed with lower ones.
_FIRST_SEED = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="*", default=QUESTIONS, help=", ".join(QUESTIONS))
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    for question in arguments.questions:
        total: Counter[str] = Counter()
        for name, case, audits in QUESTIONS[question]:
            rows, verdicts = cases.half_of(arguments.data, name, 1), Counter[str]()
            for seed in range(_FIRST_SEED, _FIRST_SEED + audits):
                train, other = case(rows, arguments.rows, seed)
                result = run_shift(train.sample(), other.sample(), Options(seed=seed))
                verdicts[result.verdict + ", covered" * result.covered] += 1
            print(f"  {name} {case.__name__}: {dict(verdicts)}", flush=True)
            total += verdicts
        print(f"{question}: {dict(total)} of {total.total()}", flush=True)


if __name__ == "__main__":
    main()
