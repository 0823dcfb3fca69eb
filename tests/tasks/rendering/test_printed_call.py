"""The call that a report prints runs on the dataset's own rows, and moves them as it should."""

import ast
import html
import json
import re
from pathlib import Path
from types import SimpleNamespace

import datasets
import numpy as np
import pytest
from markdown_it import MarkdownIt
from numpy.testing import assert_allclose
from PIL import Image

from symaudit.symmetry import InputError
from symaudit.symmetry.results import Diagnosis
from symaudit.tasks.audits.diagnosis import DiagnosisTest
from symaudit.tasks.card import Entry
from symaudit.tasks.card.section import write_entries
from symaudit.tasks.loading import DataOptions, load, resolve
from symaudit.tasks.publishing.changes import Edit
from symaudit.tasks.rendering import render_html, wording
from symaudit.tasks.rendering.summary import summary
from symaudit.tasks.report import Report

from ...reports import diagnosis, report, task, whole

TILTED = [0.6, 0.0, 0.8]
CALL = r"(?m)from symaudit\.symmetry import RandomPose\s+pose = RandomPose\(.*\)(?=</|$)"
HOSTILE = "a'); import os #\n```\n<!-- symaudit:end --> \"\\"
HEIGHT = task("height", 3.0, "informative", 1e-9, changed_by_turning=True)
normal = np.random.default_rng(0).normal


def printed(audit):
    """The calls, which are the same in the terminal, on the page and on the card."""
    card = MarkdownIt().render(Edit([audit]).card_after(b"").decode())
    texts = (summary(audit, {}), html.unescape(render_html(audit)), html.unescape(card))
    terminal, *others = ([re.sub(r"\n +", "\n", it) for it in re.findall(CALL, t)] for t in texts)
    assert others == [terminal] * 2
    return terminal


def executed(code):
    exec(code, names := {})
    return names["pose"]


def audited(folder, columns, labels=(), features=None, **results):
    """A report on these columns, and their rows as `load_dataset` gives them."""
    datasets.Dataset.from_dict(columns, features).to_parquet(folder / "train.parquet")
    options = DataOptions(labels=labels)
    loaded = load(resolve(str(folder), options)[0], options)
    stated = {"kind": loaded.sample.data.kind, "columns": loaded.columns, "turning": loaded.turning}
    rows = datasets.load_dataset(str(folder), split="train", cache_dir=str(folder / ".cache"))
    return report(dataset=stated, **results), rows


def molecules(**more):
    sizes = [5, 3, 4, 7, 6, 9]
    makers = {
        "R": lambda n: normal(size=(n, 3)) + 5,
        "z": lambda n: np.full(n, 6),
        "REF_forces": lambda n: normal(size=(n, 3)),
        "hirshfeld": lambda n: normal(size=n),
        "energy": lambda n: normal(size=()),
    }
    return {name: [make(n).tolist() for n in sizes] for name, make in (makers | more).items()}


def test_it_turns_the_datasets_own_columns_together(tmp_path):
    columns = molecules(**{HOSTILE: lambda n: normal(size=3)})
    audit, rows = audited(tmp_path, columns, [f"{HOSTILE}:vector"])
    [code] = printed(audit)
    assert len(ast.parse(code).body) == 2
    for posed in (rows.map(executed(code))[:], rows.with_transform(executed(code))[:]):
        for n, row in enumerate(rows):
            new = {name: np.array(values[n]) for name, values in posed.items()}
            g = np.linalg.lstsq(row["REF_forces"], new["REF_forces"])[0].T
            centre = np.mean(row["R"], 0)
            assert_allclose(g @ g.T, np.eye(3), atol=1e-9)
            assert not np.allclose(g, np.eye(3))
            assert_allclose(new["R"], (row["R"] - centre) @ g.T + centre)
            assert_allclose(new[HOSTILE], g @ row[HOSTILE])
            assert (new["hirshfeld"].tolist(), new["energy"]) == (row["hirshfeld"], row["energy"])


def test_a_column_of_no_known_kind_is_pointed_out_and_never_guessed(tmp_path):
    audit, rows = audited(tmp_path, molecules(q=lambda n: normal(size=3)))
    assert "until you say how 'q' would turn" in " ".join(summary(audit, {}).split())
    [code] = printed(audit)
    with pytest.raises(InputError, match="'q' may turn"):
        executed(code)(rows[0])
    assert executed(code.replace("'unknown'", "'scalar'"))(rows[0])["q"] == rows[0]["q"]


def test_fractions_that_only_their_values_betray_stay_as_they_are(tmp_path):
    fractions = np.random.default_rng(0).uniform(size=(6, 12, 3))
    columns = {"pos": fractions, "z": [[14] * 12] * 6, "lattice": [9 * np.eye(3)] * 6}
    audit, rows = audited(tmp_path, columns)
    posed = executed(printed(audit)[0])(rows[0])
    assert posed["pos"] == rows[0]["pos"] != posed["lattice"] != rows[0]["lattice"]


def test_a_mask_moves_with_its_image_and_boxes_are_refused(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 250, (12, 16), np.uint8)
    pictures = {"photo": [Image.fromarray(pixels)] * 4, "seg": [Image.fromarray(pixels // 100)] * 4}
    boxes = {"objects": [{"bbox": [[1.0, 2, 3, 4]], "category": [1]}] * 4}
    audit, rows = audited(tmp_path, pictures | boxes, group="d4")
    assert "stops at 'objects.bbox'" in " ".join(summary(audit, {}).split())
    pose = executed(printed(audit)[0])
    with pytest.raises(InputError, match=r"'objects\.bbox'.*Remove it first"):
        pose(rows[0])
    for row in rows.remove_columns("objects").with_transform(pose):
        assert (np.array(row["photo"]) // 100 == np.array(row["seg"])).all()


def test_what_the_diagnosis_preserves_comes_first_with_its_oblique_axis():
    tests = [{"group": "so2-axis", "axis": TILTED, "verdict": "preserved"}]
    kept, anyway = printed(report(diagnosis=diagnosis(preserved=["so2-axis"], tests=tests)))
    assert_allclose(executed(kept).draw() @ TILTED, TILTED, atol=1e-12)
    assert "RandomPose('so3'" in anyway


@pytest.mark.parametrize(
    ("preserved", "broken", "groups"),
    [
        (
            ["c2-x", "mirror-x", "so2-z", "mirror-y"],
            ["so3"],
            [["so2-z", "c2-x", "mirror-x"], "so3"],
        ),
        (["o3", "so3", "so2-z"], [], ["so3"]),
        (["mirror-x", "mirror-y"], ["c2-z"], ["so3"]),
        (["of-a-later-release"], [], ["so3"]),
    ],
)
def test_the_groups_are_the_fewest_that_bring_back_no_broken_one(preserved, broken, groups):
    found = diagnosis(preserved=preserved, broken=broken)
    codes = printed(report(global_=whole(verdict="none"), diagnosis=found))
    assert [ast.literal_eval(ast.parse(it).body[1].value.args[0]) for it in codes] == groups


@pytest.mark.parametrize(("verdict", "count"), [("same", 2), ("shifted", 1)])
def test_the_stored_mix_is_not_offered_to_a_model_that_meets_other_poses(verdict, count):
    shift = {"against": "test", "gap": 0.3, "low": 0.2, "high": 0.4, "p_value": 0.001}
    audit = report(diagnosis=diagnosis(), shift=[shift | {"verdict": verdict}])
    assert len(wording.calls(audit)) == count
    assert "RandomPose('so3'" in wording.calls(audit)[-1].code


def test_the_json_has_the_call_for_what_is_preserved_unless_it_falsifies_a_label():
    found = Diagnosis(["so2-z"], ["so3"], [], "", "spins about z", None)
    described = SimpleNamespace(group="so3", turning={"R": "positions"})
    audit = SimpleNamespace(described=described, results={}, settings=report().settings)
    audit.run = lambda *_, **__: found
    posed = executed(DiagnosisTest().run(audit)[0].code)({"R": np.eye(3)})["R"]
    assert_allclose(posed[:, 2], [0, 0, 1], atol=1e-12)
    audit.results["task"] = report(task=[HEIGHT]).task
    assert DiagnosisTest().run(audit)[0].code is None


def test_the_rows_turn_about_what_the_audit_turned_them_about():
    dataset = {"turning": {"pos": "positions"}}
    assert "origin='centroid'" in printed(report(dataset=dataset))[0]
    assert "origin" not in printed(report(dataset=dataset, settings={"origin": "stored"}))[0]


def test_there_is_none_that_would_falsify_a_label_or_that_could_not_run():
    assert printed(report(task=[HEIGHT], diagnosis=diagnosis())) == []
    crystals = report(group="permutation", dataset={"turning": {"cif": "unturnable"}})
    assert printed(crystals) == []
    assert "stored as text" in summary(crystals, {})


def test_the_torch_of_an_earlier_release_is_never_shown():
    path = Path(__file__).parents[2] / "promises/release_0_1_0/audits/molecules/report.json"
    assert "def augment" in json.loads(path.read_text())["diagnosis"]["code"]
    audit = Report.read(path)
    shown = summary(audit, {}) + render_html(audit) + Edit([audit]).card_after(b"").decode()
    assert "def augment" not in shown
    assert all(map(executed, printed(audit))) and printed(audit)


def test_a_card_prints_a_shared_call_once_and_a_long_one_not_at_all():
    def card(turning):
        splits = (report(dataset={"split": it, "turning": turning}) for it in ("train", "test"))
        return write_entries(b"", {it.key: it for it in map(Entry.of, splits)}).decode()

    assert card({"pos": "positions"}).count("RandomPose(") == 1
    assert "RandomPose(" not in card({f"column {n}": "vector" for n in range(100)})
