"""docs/walkthrough.md runs from top to bottom, and what it says of the output is true."""

import re
import shlex
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "walkthrough.md").read_text(encoding="utf-8")


def test_the_page_runs_and_tells_the_truth(symaudit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, printed = {}, []
    for language, code in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.S):
        if language == "python":
            exec(code, names)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            done = symaudit(*arguments)
            assert (program, done.code) == ("symaudit", 0), done.err
            printed.append(done.out)

    inspected, audited, _, reposed = printed
    assert "image, 8 x 8 pixels" in inspected
    for words in ("Strong bias", "shifted", "90° anticlockwise", "Train on copies"):
        assert words in audited
    assert "No bias detected" in reposed
    assert "RandomPose('c4', fields={'image': 'image'})" in names["report"].advice.code
    table = re.findall(r"(?m)^\| `\w+` \| `([\w-]+)` \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", PAGE)
    for result, (verdict, *scores) in zip(names["results"], table, strict=True):
        assert result.verdict == verdict
        measured = [result.stored, result.turned, result.averaged]
        assert measured == pytest.approx(list(map(float, scores)), abs=0.02)
