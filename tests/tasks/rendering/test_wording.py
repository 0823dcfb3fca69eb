import shutil
import subprocess

import pytest

from symaudit.symmetry.kinds import group_names
from symaudit.symmetry.results import BIAS_GRADES
from symaudit.tasks.audits import vocabulary
from symaudit.tasks.drawing import formats
from symaudit.tasks.rendering import wording
from symaudit.tasks.rendering.command import repeat_command

from ...reports import HOSTILE, bias, report, scale, task, whole

SIGNAL = task("dipole", 3.0, "informative", 1e-9)


@pytest.mark.parametrize(
    ("verdict", "headline", "evidence"),
    [
        ("strong", "Strong bias in how the molecules are oriented.", "93% of the time"),
        ("moderate", "At least moderate bias in how", "could find more"),
        ("weak", "At least weak bias in how", "could find more"),
        ("detected", "Bias of unknown strength in how", "too little from these rows to measure"),
        ("none", "No bias detected in how", "probably have seen a bias that lifts this to 52.5%"),
        ("inconclusive", "Inconclusive: the audit could not tell", "no evidence of symmetry"),
    ],
)
def test_each_verdict_claims_no_more_than_was_shown(verdict, headline, evidence):
    audited = report(global_=whole(verdict=verdict, detectable=0.525), local=[])
    assert wording.headline(audited).startswith(headline)
    assert evidence in wording.evidence(audited)


@pytest.mark.parametrize("verdict", [*BIAS_GRADES, "none", "inconclusive"])
def test_few_independent_poses_are_in_the_first_sentence(verdict):
    sentence = wording.headline(report(global_=whole(verdict=verdict, scope="rows")))
    assert "the rows hold few independent poses" in sentence.partition(".")[0]


def test_no_bias_as_a_whole_does_not_hide_other_findings():
    none = whole(0.5, "none", 0.4)
    assert "yet a label can be" in wording.headline(report(global_=none, local=[], task=[SIGNAL]))
    assert "yet small patches" in wording.headline(report(global_=none))


@pytest.mark.parametrize(
    ("local", "tasks", "headline"),
    [
        ([], [task()], "The labels tested depend little or not at all on how"),
        ([], [task(), SIGNAL], "A label can be partly guessed from how"),
        ([], [task(), task(t=None, verdict="inconclusive")], "Inconclusive: the audit"),
        ([scale(1, verdict="none"), scale(2)], [], "Small patches show a bias in how"),
        ([scale(1, verdict="none")], [], "No bias detected in small patches"),
        ([scale(1, verdict="none"), scale(2, verdict="inconclusive")], [], "Inconclusive on small"),
    ],
)
def test_the_headline_without_the_global_test(local, tasks, headline):
    assert wording.headline(report(global_=None, local=local, task=tasks)).startswith(headline)


def test_every_group_has_words_of_its_own():
    aspects = {
        vocabulary.phrases(report(group=group)).aspect for group in (*group_names(), "unknown")
    }
    assert len(aspects) == len(group_names()) + 1


def test_settings_that_change_the_meaning_are_noted():
    notes = wording.notes(report(settings={"origin": "stored", "ordered": True, "atoms": "tags=2"}))
    assert all(word in " ".join(notes) for word in ("tags=2", "not centred", "order of the atoms"))
    assert wording.notes(report()) == []


@pytest.mark.parametrize(
    ("value", "text"), [(1e-9, "< 0.001"), (0.0, "< 0.001"), (0.001, "0.001"), (0.0449, "0.045")]
)
def test_p_is_never_zero(value, text):
    assert formats.p_value(value) == text


def test_nearly_perfect_is_not_rounded_to_perfect():
    assert list(map(formats.percent, (0.99996, 1.0, 0.875))) == ["99.9%", "100%", "87.5%"]
    shuffled = report(global_=whole(0.9996, ceiling=0.99999))
    assert "99.9% of the time (50% is guessing, 100% the best" in wording.evidence(shuffled)


def test_the_command_names_every_setting_that_is_not_a_default():
    settings = {
        "tests": ["global", "task"],
        "rows": 500,
        "seed": 3,
        "max_download": 1000,
        "labels": ["total energy:scalar", "-x"],
        "unit": "bulk_id",
        "by": "lab",
        "columns": {"positions": "R"},
        "atoms": "tags=2",
        "coordinates": "cartesian",
        "side": 48,
        "scorer": "transformer",
        "protocol": "paper",
        "origin": "stored",
        "ordered": True,
        "effort": "quick",
        "against": ["test", "my data"],
    }
    assert settings.keys() == type(report().settings).model_fields.keys()
    assert repeat_command(report(settings=settings, dataset={"revision": "abc"})) == (
        "symaudit run owner/molecules --config default --split train --revision abc --group so3 "
        "--rows 500 --seed 3 --max-download 1000 --label 'total energy:scalar' --label=-x "
        "--unit bulk_id --column positions=R --atoms tags=2 --by lab --coordinates cartesian "
        "--side 48 --tests global,task --effort quick --origin stored --ordered --protocol paper "
        "--scorer transformer --against test --against 'my data'"
    )


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("name", ["it's $(echo x); é", "a\\'\t$HOME", f"x{HOSTILE}"], ids=range(3))
def test_a_shell_reads_each_name_back_as_one_word(name):
    command = repeat_command(report(settings={"labels": [name]}))
    script = f"symaudit() {{ printf '%s\\0' \"$@\"; }}; {command}"
    words = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
    assert words.decode().split("\0")[-3:] == ["--label", name, ""]
    assert command.isprintable()


@pytest.mark.parametrize(
    ("cell", "contents", "ending"),
    [
        ("strong", "weak", "the atoms within it are aligned."),
        ("strong", "none", "no bias was detected in the atoms within."),
        ("none", "strong", "no bias was detected in the periodic cell."),
        ("strong", "inconclusive", "the best possible)."),
    ],
)
def test_periodic_data_says_which_part_is_aligned(cell, contents, ending):
    parts = [bias(verdict=cell, part="cell"), bias(verdict=contents, part="contents")]
    assert wording.evidence(report(global_=whole(parts=parts))).endswith(ending)
