"""No two statements about a report conflict, within an output or between outputs.

The rules read only the text that a person sees and the report's verdicts.
"""

import html
import re

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from markdown_it import MarkdownIt

from symaudit.tasks.card import Entry
from symaudit.tasks.publishing import discussions
from symaudit.tasks.publishing.changes import Edit
from symaudit.tasks.rendering import render_html
from symaudit.tasks.rendering.summary import summary
from symaudit.tasks.tracking import fields

from ...reports import diagnosis, report, task, whole
from .generated import any_report

MARKDOWN = MarkdownIt().enable("table")
BIASED = ("strong", "moderate", "weak", "detected")
TINY_P = r"(< 0\.001|p = (\de-\d+|0\.000\d))"
RECOMMENDS = (
    r"sound default|augment or use|augment, or use|to augment with|augmenting with|randompose\("
    r"|(?<!not )train on copies"
)
SWITCHES_ON = r"\bon: |v2\.random|flip(lr|ud)=0\.5|degrees=180|mirror_axes(: along| = tuple)"
WORDS = {"flip": "left-right", "c4": "quarter turns", "so2": "any angle", "mirror-x": "along x"}


def statements(markup):
    """The visible text: a line per paragraph, heading or row of a table."""
    markup = re.sub(r"<(head|svg)\b.*?</\1>|<!--.*?-->", "", markup, flags=re.S)
    blocks = re.split(r"</(?:p|h\d|tr|li|div|pre)>", markup.replace("</td>", " | "))
    texts = (" ".join(html.unescape(re.sub(r"<.*?>", "", block)).split()) for block in blocks)
    return list(filter(None, texts))


def outputs(audit):
    first, second, rest = summary(audit, {}).split("\n", 2)
    markdown = {
        "card": Edit([audit]).card_after(b"").decode().replace("## Symmetry bias\n", ""),
        "pull request": discussions.description([Entry.of(audit)], "", "a" * 40, False, None),
        "mlflow": fields.tags(audit).get("mlflow.note.content", ""),
    }
    return {
        "terminal": [first, second, *(" ".join(e.split()) for e in re.split(r"\n  (?=\S)", rest))],
        "page": statements(render_html(audit)),
        **{name: statements(MARKDOWN.render(text)) for name, text in markdown.items()},
    }


def conflicts(audit, lines):
    """The names of the rules that these statements break."""
    text, data = "\n".join(lines).lower(), audit.dataset
    informative = [each for each in audit.task if each.verdict == "informative"]
    falsified = any(each.changed_by_turning for each in informative)
    shortcuts = [each for each in audit.task if each.pose_identifies_source]
    harmless = [each.verdict == "uninformative" or each in shortcuts for each in audit.task]
    has_rows_left = (data.rows_total or 0) > data.rows_used + data.rows_skipped
    is_biased = audit.global_ is not None and audit.global_.verdict in BIASED
    met = {each.verdict for each in audit.shift}
    is_answered = "shifted" in met or met == {"same"}
    verdicts = {each.group: each.verdict for each in getattr(audit.diagnosis, "tests", ())}
    refuted = {name for name in verdicts if verdicts[name] == "broken"}
    refuted |= {audit.group} if is_biased else set()
    # The first settings keep the poses, and others may follow the advice to augment anyway.
    kept = text.partition("goes further")[0]

    def says(pattern):
        return bool(re.search(pattern, text))

    def pairs(pattern):
        return [tuple(map(float, found)) for found in re.findall(pattern, text)]

    broken = {
        "a shortcut that is not there": not shortcuts and says("shortcut|no reason to avoid"),
        "a signal without the verdict": not (informative or shortcuts)
        and says(r"pose (alone )?helps to predict (it|the label)|partly guessed|changes it"),
        "better than the best": any(
            right > best for right, best in pairs(r"right ([\d.]+)% .*?([\d.]+)% the best possible")
        ),
        "nothing found, at a tiny p": says(rf"no (pose signal|bias|break) detected.*{TINY_P}")
        or says(rf"{TINY_P} +no (pose signal|bias) detected"),
        "unexplained, at a tiny p": says(rf"inconclusive( \|| \().*{TINY_P}")
        or says(rf"(?m){TINY_P} +inconclusive($| \()"),
        "a grade for guessing": says(r"weak bias \| m = 0\.([0-4]|500)|m = 0\.([0-4]|500).* weak")
        or (says("weak bias in") and says(r"right (4[\d.]+|50)%")),
        "rows that do not exist": says(r"audit more|more independent rows") and not has_rows_left,
        "no break, and no word why not": says(r"\| no break detected")
        and says(r"c2 \| inconclusive")
        and not says("while one that contains it"),
        "a default without a test": says("sound default") and not (harmless and all(harmless)),
        "a default that hurt": says("sound default")
        and says("augmentation hurt|augmentation hurts")
        and not says("hurt the trial's"),
        "no hint at --tests": says("no label was tested")
        and "task" not in audit.settings.tests
        and not says("--tests left"),
        "absence as a fact": says("leaves the mix|is symmetric|are symmetric"),
        "our branch as the paper's": says("the paper's flowchart, with"),
        "unshrunk patches": any(warning.code == "shrunk" for warning in audit.warnings)
        and says(r"4x4 pixels(?! after shrinking)|pixels: 4"),
        "augmenting a false label": falsified and says(RECOMMENDS),
        "caution for a shortcut": harmless and all(harmless) and not falsified and says("may hurt"),
        "a pose is no mirror image": audit.group
        in ("o3", "d4", "flip", "mirror-x", "o2", "cube-mirror")
        and says(r"row's pose is (?![^.]*mirror)"),
        "bits without a bias": says(r"bias is at least [\d.]+ bits") and not is_biased,
        "settings without a diagnosis": not audit.diagnosis and says("these settings|to paste"),
        "settings that falsify a label": falsified and says(SWITCHES_ON),
        "a broken symmetry switched on": any(
            re.search(rf"\bon: [^.]*{WORDS[name]}", kept) for name in refuted & set(WORDS)
        ),
        "undecided, yet called broken": "flip" not in refuted and says(r"broken: [^.]*left-right"),
        "settings without the labels' caution": says(r"\bon: ")
        and not (harmless and all(harmless))
        and not says("with and without that|labels stay true under that"),
        "further than was advised": says("goes further")
        and not says(
            r"training on copies [^.]* sound default|(?<!not )(?<!you )train on copies \w"
        ),
        "narrower than advised, in silence": says(r"(?m)^train(ing)? on copies")
        and says(rf"\boff, [^.]*{WORDS.get(audit.group, 'no switch of its own')}")
        and not says("goes further"),
        "an if that was answered": is_answered and says("if the model|if it will"),
        "other poses without the verdict": "shifted" not in met
        and says(r"will meet other poses[,.]|(are|in) other poses|other poses than"),
        "the stored poses for a model that meets others": says("will meet other poses[,.]")
        and says("meets poses like the stored"),
        "torch that corrupts forces": says("def augment"),
        "a call that keeps a broken symmetry": any(
            f"'{name}'" in groups
            for groups in re.findall(r"(?s)keep their mix.*?randompose\((\[.*?\]|'.*?')", text)
            for name in refuted
        ),
        "a call without the labels' caution": says(r"randompose\(")
        and not (harmless and all(harmless))
        and not says("with and without it|labels stay true under it"),
    }
    return [rule for rule, is_broken in broken.items() if is_broken]


def has_finding(audit):
    whole = audit.global_
    graded = [*audit.local, *([*whole.parts, *whole.by] if whole else [])]
    return (
        any(each.verdict in BIASED for each in graded)
        or any(each.verdict == "shifted" for each in audit.shift)
        or any(each.verdict == "informative" for each in audit.task)
        or any(each.pose_identifies_source and each.advice == "augment" for each in audit.task)
        or (audit.diagnosis is not None and audit.group in audit.diagnosis.broken)
    )


@settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],  # Shrinking a report takes a minute, and the rule's name says more.
    suppress_health_check=list(HealthCheck),
)
@given(any_report())
def test_no_two_statements_conflict(audit):
    shown = outputs(audit)
    assert {name: found for name in shown if (found := conflicts(audit, shown[name]))} == {}

    found, action = shown["page"][:2]
    for lines in shown.values():
        assert lines[0].endswith(found)
        assert lines[1] == action
    assert not re.search(r"\b([mtp] =|so3|c4|equivariant|informative)", f"{found} {action}")
    assert re.match("Do not train|Compare training|Before you train|Train", action)
    if audit.global_ and audit.global_.verdict not in BIASED:
        assert (", yet " in found) == has_finding(audit)

    tags, card = fields.tags(audit), "\n".join(shown["card"])
    assert action.startswith("Do not") == ("changed_by_turning" in tags)
    if action.startswith("Do not"):
        assert tags["advice_same_poses"] == tags["advice_any_pose"] == "careful"
    case = "advice_any_pose" if tags.get("shift_verdict") == "shifted" else "advice_same_poses"
    assert action.startswith("Train") <= (tags[case] == "augment")
    assert shown["card"][0].startswith("In the train split")
    for name in (*audit.dataset.other_configs, *audit.dataset.other_splits):
        assert re.search(rf"(?m)^.*{name}.* \| Not audited", card)


UNSURE = task(verdict="inconclusive", advice="careful")
HEIGHT = task("height", 3.0, "informative", 1e-9, changed_by_turning=True)
SHORTCUT = task("energy", 1.4, "informative", 1e-9, pose_identifies_source=True)
SHRUNK = {"code": "shrunk", "message": "Reduced."}


@pytest.mark.parametrize(
    ("given", "sentence"),
    [
        ({"task": [UNSURE]}, "The pose helps to predict the label."),
        ({}, "was right 99.7% of the time (50% is guessing, 99.6% the best possible)."),
        ({}, "Label cv | No pose signal detected (t under 1.2) | t = 1.08 | < 0.001 |"),
        ({}, "Label cv | Inconclusive | t = 1.18 (1.13 to 1.23) | < 0.001 |"),
        ({}, "global m = 0.390 [0.380, 0.400] p = 1e-09 weak"),
        ({"dataset": {"rows_total": 10_000}}, "t could be as high as 1.2; audit more rows"),
        ({}, "d4 | No break detected | 0.5 | 1 | Half turn c2 | Inconclusive | 0.5 | 1 |"),
        ({"task": []}, "No bias was detected, so augmentation is a sound default."),
        ({"task": [], "settings": {"tests": ["global"]}}, "No label was tested."),
        ({}, "Augmenting with spins about z leaves the mix of poses as it is."),
        ({}, "The paper's flowchart, with the path of this dataset in blue."),
        ({"warnings": [SHRUNK]}, "Patches of 4x4 pixels | Strong bias"),
        ({"task": [HEIGHT]}, "If the model must handle any pose, augment or use an equivariant"),
        ({"task": [SHORTCUT]}, "augmentation or an equivariant model may hurt"),
        ({"group": "flip"}, "A row's pose is the way it is turned."),
    ],
)
def test_each_sentence_of_the_first_release_is_caught(given, sentence):
    assert len(conflicts(report(**given), [sentence])) == 1


PHOTOS = {"group": "c4", "dataset": {"kind": "image"}, "diagnosis": diagnosis()}


@pytest.mark.parametrize(
    ("given", "lines"),
    [
        ({"diagnosis": None}, ["Settings to paste"]),
        ({"task": [HEIGHT]}, ["fliplr=0.5 flipud=0.0"]),
        ({}, ["On: quarter turns."]),
        ({}, ["Off, as the symmetry is broken: left-right flips."]),
        ({"task": [UNSURE]}, ["On: left-right flips."]),
        ({}, ["Before you train on copies, check.", "The augmentation advised goes further."]),
        ({}, ["Train on copies given random quarter turns.", "Off, as broken: quarter turns."]),
        ({}, ["def augment(image):"]),
        ({}, ["This is meant to keep their mix.", "pose = RandomPose(['flip', 'c4'])"]),
        ({"task": [UNSURE]}, ["pose = RandomPose('c4')"]),
    ],
)
def test_settings_that_conflict_with_the_advice_are_caught(given, lines):
    harmless = {"task": [task(verdict="uninformative")]}
    assert len(conflicts(report(**PHOTOS | harmless | given), lines)) == 1


@pytest.mark.parametrize("verdict", ["none", "strong", "inconclusive"])
def test_an_untested_label_is_no_safer_than_an_inconclusive_one(verdict):
    untested, unsure = (
        report(global_=whole(verdict=verdict), task=labels).readvised().advice
        for labels in ([], [task(verdict="inconclusive")])
    )
    assert (untested.same_poses, untested.action) == (unsure.same_poses, unsure.action)
