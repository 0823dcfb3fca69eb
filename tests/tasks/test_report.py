import json
import math
import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from symaudit.symmetry import results
from symaudit.symmetry.errors import InputError
from symaudit.tasks.report import Report
from symaudit.tasks.report.stored import stored

from ..reports import portrait, report, task

FROZEN = Path(__file__).parent / "format_1" / "report.json"


def contains(new, old):
    """Whether `new` is `old` with nothing but keys added."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def test_a_report_of_format_1_opens_whole():
    assert contains(json.loads(Report.read(FROZEN).to_json()), json.loads(FROZEN.read_text()))


def test_new_keys_and_verdicts_survive_reading_and_writing(tmp_path):
    future = json.loads(report().to_json())
    future["novelty"] = {"a": 1}
    future["global"] |= {"verdict": "extreme", "auc": 0.9}
    Report.from_json(json.dumps(future)).write(tmp_path / "new" / "report.json")
    assert json.loads((tmp_path / "new" / "report.json").read_text()) == future


def test_results_of_the_tests_go_in_as_they_are():
    rows = results.RowScores([0], [0], [1.0], [2.0], cross_fitted=False)
    per_class = [results.ClassResult("cat", 0.7, 0.6, 0.8)]
    result = results.GlobalResult(
        m=0.9, low=0.8, high=0.95, ceiling=1.0, p_value=1e-9, verdict="strong", detectable=None,
        scope="units", units=9, group="so3", device="cpu", rows=rows, per_class=per_class,
    )  # fmt: skip
    written = json.loads(report(global_=result).to_json())["global"]
    assert written["per_class"] == [{"class": "cat", "m": 0.7, "low": 0.6, "high": 0.8}]
    assert "rows" not in written


def test_an_undefined_figure_is_null():
    [written] = json.loads(report(task=[task(t=math.nan, high=math.inf)]).to_json())["task"]
    assert (written["t"], written["high"]) == (None, None)


def test_the_published_form_has_no_run_fields_and_no_local_path():
    warning = {"code": "skipped", "message": "/home/me/set/a.xyz is empty."}
    local = report(dataset={"source": "/home/me/set", "location": "folder"}, warnings=[warning])
    published = local.published()
    assert not published.keys() & {"created", "device", "cached", "mlflow_run_id", "pr_url"}
    assert "/home/me" not in json.dumps(published)
    assert Report.model_validate(published).published() == published


@pytest.mark.parametrize("shows", ["directions", "means"])
def test_the_published_form_holds_no_rows_data(shows):
    published = report(portrait=portrait(shows)).published()["portrait"]
    assert published[shows]
    assert published["scores"] is None
    assert published["most"] == [{"row": 31_007, "score": 9.5, "sketch": None, "picture": None}]


def test_a_written_report_has_a_line_per_list_of_numbers_and_its_text_as_it_was(tmp_path):
    audited = report(portrait=portrait(), warnings=[{"code": "a", "message": "[\n 1, 2]"}])
    audited.write(tmp_path / "report.json")
    assert Report.read(tmp_path / "report.json") == audited
    assert '"row": [12,31007]' in (tmp_path / "report.json").read_text()


def test_a_report_saved_with_a_byte_order_mark_opens(tmp_path):
    (tmp_path / "report.json").write_text(report().to_json(), encoding="utf-8-sig")
    assert Report.read(tmp_path / "report.json") == report()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "Cannot read the report"),
        (report().to_json()[:99], "not a symaudit report .Invalid JSON"),
        ("{}", "version: Field required"),
        (report().to_json().replace('"m": 0.93', '"m": NaN'), "global.m"),
        (report(format=2).to_json(), "format 2; upgrade"),
        ('{"format": 2}', "format 2; upgrade"),
    ],
    ids=["missing", "cut", "empty", "nan", "newer", "newer and reshaped"],
)
def test_anything_else_gets_one_line(tmp_path, text, cause):
    if text:
        (tmp_path / "report.json").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        Report.read(tmp_path / "report.json")
    assert "\n" not in str(refusal.value)


def test_a_new_field_of_a_result_reaches_the_report():
    @dataclass(frozen=True)
    class Wider(results.LocalResult):
        auc: float | None = None

    held = stored(Wider).model_validate(Wider(2, "bonds", 0.6, 0.5, 0.7, 0.1, "none", auc=0.65))
    assert held.model_dump()["auc"] == 0.65


def test_a_report_can_be_sent_to_another_process():
    audited = report(portrait=portrait())
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).to_json())"
    sent = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(audited))
    assert Report.from_json(sent) == audited
