"""Where the advice's settings are shown, and how they follow the labels."""

import html
import json

import pytest

from symaudit.tasks.publishing.changes import Edit
from symaudit.tasks.rendering import render_html
from symaudit.tasks.rendering.summary import summary
from symaudit.tasks.report import Report

from ...reports import diagnosis, report, task, trial, whole

HARMLESS = task(verdict="uninformative")
HEIGHT = task("height", 3.0, "informative", 1e-9, changed_by_turning=True)
FLIPS_ONLY = "fliplr=0.5 flipud=0.0 degrees=0.0 auto_augment=None"


def photos(preserved=("flip",), broken=("c4", "c2"), **fields):
    found = diagnosis(preserved=list(preserved), broken=list(broken))
    usual = {"group": "c4", "dataset": {"kind": "image"}, "diagnosis": found, "task": []}
    return report(**usual | fields).readvised()


def offered(audit):
    return [(each.scope, each.subgroups) for each in audit.advice.augmentations]


def test_the_settings_say_what_is_on_what_is_broken_and_what_is_undecided():
    [kept] = photos().advice.augmentations
    assert "On: left-right flips." in kept.text
    assert "is broken: half turns, quarter turns and turns by any angle." in kept.text
    assert "undecided: up-down flips." in kept.text


def test_the_terminal_the_page_and_the_unfolded_card_hold_them():
    audit = photos()
    assert f"\n           {FLIPS_ONLY}\n" in summary(audit, {})
    page = html.unescape(render_html(audit))
    assert [trainer.code in page for trainer in audit.advice.augmentations[0].trainers] == [
        True
    ] * 2
    assert "def augment" not in page
    folded, rest = Edit([audit]).card_after(b"").decode().split("<details>")
    assert "flip" not in folded
    assert f"\n{FLIPS_ONLY}\n" in rest
    assert "flips_and_turns" not in rest  # nor in its data, which the settings follow from


def test_the_terminal_says_when_a_trainer_falls_short():
    assert "Ultralytics, which cannot" in summary(photos(["c4"], [], global_=None), {})
    assert "cannot draw" not in summary(photos(), {})


def test_what_no_trainer_draws_is_left_to_random_pose():
    page = html.unescape(
        render_html(photos(["c4-z"], [], group="cube", dataset={"kind": "volume"}))
    )
    assert "inference_allowed_mirroring_axes" in page
    assert "RandomPose('c4-z'" in page


def test_a_report_that_was_stored_without_them_shows_them():
    stored = json.loads(photos().to_json())
    assert stored["advice"].pop("augmentations")[0]["trainers"][1]["brief"] == FLIPS_ONLY
    assert FLIPS_ONLY in summary(Report.from_json(json.dumps(stored)), {})


@pytest.mark.parametrize("audit", [photos(diagnosis=None), report().readvised()])
def test_there_are_none_without_a_diagnosis_or_a_known_trainer(audit):
    assert offered(audit) == []
    assert "paste" not in render_html(audit) + summary(audit, {})


def test_a_label_that_a_turn_falsifies_switches_the_trainers_own_flip_off():
    audit = photos(task=[HARMLESS, HEIGHT])
    assert offered(audit) == [("off", [])]
    assert "fliplr=0.0" in summary(audit, {})


def test_the_advice_to_augment_anyway_gets_settings_where_a_trainer_can_follow_it():
    audit = photos(task=[HARMLESS])
    quarter_turns_and_flips = ["c2", "c4", "d4", "flip", "flip-vertical"]
    assert offered(audit) == [("preserved", ["flip"]), ("group", quarter_turns_and_flips)]
    assert [trainer.name for trainer in audit.advice.augmentations[1].trainers] == ["torchvision"]
    assert offered(photos(task=[HARMLESS], trials=[trial("cv", 2.0)])) == [("preserved", ["flip"])]


@pytest.mark.parametrize(("group", "is_tested"), [("c4", False), ("d4", True)])
def test_a_label_is_cleared_only_under_the_audited_group(group, is_tested):
    kept = photos(group=group, task=[HARMLESS]).advice.augmentations[0]
    assert ("not tested under left-right flips" not in kept.text) == is_tested


@pytest.mark.parametrize(("verdict", "count"), [("none", 3), ("weak", 0)])
def test_two_symmetries_do_not_bring_back_the_bias_of_the_headline(verdict, count):
    audit = photos(["c2", "flip-vertical"], [], group="flip", global_=whole(verdict=verdict))
    assert len(audit.advice.augmentations[0].subgroups) == count
