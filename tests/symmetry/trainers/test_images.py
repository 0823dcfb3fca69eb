"""The settings for images draw the preserved group, evenly, and nothing that is broken.

A pose is (eighths of a turn, flipped first), so turns by 45 degrees stand for any angle.
"""

import json
import subprocess
import sys
from collections import Counter
from functools import cache
from importlib.machinery import PathFinder
from itertools import product
from pathlib import Path

import pytest
from scipy import stats

from symaudit.symmetry.audits.advice import Circumstances, advise
from symaudit.symmetry.kinds.images import IMAGES
from symaudit.symmetry.kinds.images.subgroups import OF_IMAGES
from symaudit.symmetry.results import Diagnosis

APART = str(Path(sys.prefix) / "apart")
GENERATORS = {
    "flip": {(0, True)},
    "flip-vertical": {(4, True)},
    "c2": {(4, False)},
    "c4": {(2, False)},
    "so2": {(1, False)},
    "d4": {(2, False), (0, True)},
    "o2": {(1, False), (0, True)},
}


@cache
def generated(*names):
    poses, steps = {(0, False)}, [step for name in names for step in GENERATORS[name]]
    while (
        more := {((a + (-b if f else b)) % 8, f != g) for a, f in poses for b, g in steps} - poses
    ):
        poses |= more
    return frozenset(poses)


@pytest.fixture(scope="module")
def offers():
    """For every combination of verdicts: the preserved, the broken, and what is offered."""
    found, given = [], Circumstances(trainers=IMAGES.trainers, group="c4")
    for verdicts in product("pbi", repeat=len(GENERATORS)):
        preserved, broken = (
            [name for name, verdict in zip(GENERATORS, verdicts, strict=True) if verdict == wanted]
            for wanted in "pb"
        )
        diagnosis = Diagnosis(preserved, broken, [], "", None, None)
        [offered] = advise(None, [], diagnosis, given).augmentations
        found.append((preserved, broken, offered))
    return found


def test_every_subgroup_of_the_diagnosis_is_known():
    assert {subgroup.name for subgroup in OF_IMAGES} <= IMAGES.trainers.implied(["o2"])
    assert IMAGES.trainers.implied(["o2", "of a later release"]) == set(GENERATORS)


def test_the_preserved_group_is_promised_unless_it_holds_a_broken_one(offers):
    for preserved, broken, offered in offers:
        promised, most = generated(*offered.subgroups), generated(*preserved)
        assert promised <= most
        assert not any(generated(name) <= promised for name in broken)
        assert promised == most or any(generated(name) <= most for name in broken)
        assert offered.subgroups == sorted(n for n in GENERATORS if generated(n) <= promised)


@pytest.mark.skipif(
    not PathFinder.find_spec("torchvision", [APART, *sys.path]),
    reason="needs torchvision, which `python bootstrap.py test` installs",
)
def test_torchvision_draws_the_promised_poses_evenly(offers):
    promises = sorted({(o.trainers[0].code, *o.subgroups) for _, _, o in offers})
    assert len(promises) == 9
    script = Path(__file__).with_name("run_torchvision.py")
    codes = json.dumps([code for code, *_ in promises])
    printed = subprocess.check_output([sys.executable, script, APART], input=codes, text=True)
    for (code, *subgroups), by_input in zip(promises, json.loads(printed), strict=True):
        for drawn in by_input.values():
            poses = Counter((round(angle / 45) % 8, is_flipped) for angle, is_flipped, _ in drawn)
            assert set(poses) == generated(*subgroups), code
            assert len(poses) == 1 or stats.chisquare(list(poses.values())).pvalue > 1e-3, code
            if "so2" in subgroups:
                angles = [angle % 45 / 45 for angle, _, _ in drawn]
                assert stats.kstest(angles, "uniform").pvalue > 1e-3, code
            else:
                assert all(is_lossless for _, _, is_lossless in drawn), code


def test_ultralytics_draws_as_much_of_the_promise_as_it_can_and_says_when_that_is_less(offers):
    for subgroups, offered in {tuple(o.subgroups): o.trainers[1] for _, _, o in offers}.items():
        exec(offered.code, names := {})
        values = names["flips_and_turns"]
        assert offered.brief == " ".join(f"{name}={value}" for name, value in values.items())
        switches = {"flip": ("fliplr", 0.5), "flip-vertical": ("flipud", 0.5)}
        switches["so2"] = ("degrees", 180)
        for name, (argument, when_on) in switches.items():
            assert values[argument] == (when_on if name in subgroups else 0)
        drawn = generated(*(name for name in switches if name in subgroups))
        assert offered.exact == (drawn == generated(*subgroups))
        assert offered.exact == ("leaves out" not in offered.code)
        assert values.get("auto_augment", "tilts") == ("tilts" if "so2" in subgroups else None)
