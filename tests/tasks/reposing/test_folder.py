"""The card, and a folder that is either whole or absent."""

import errno
import shlex
import shutil
import signal
import subprocess
import sys

import datasets
import numpy as np
import pytest
import yaml

from symaudit.flows.cli import main
from symaudit.tasks.card.markers import END, START
from symaudit.tasks.reposing import copying

from ..loading.writers import files_of, put

CARD = f"""---
license: cc-by-4.0
tags: [chemistry]
configs:
- config_name: default
  data_files: old/*.parquet
dataset_info:
  download_size: 12345
---
# Molecules

Credit: A. Author.

{START}
## Symmetry bias
Strong.
{END}
"""


@pytest.fixture
def source(parquet, tmp_path):
    points = np.random.default_rng(0).normal(size=(8, 5, 3)).tolist()
    parquet({"pos": points, "<b>`mu`": [[1.0, 2, 3]] * 8}, "set/old/a.parquet")
    put(tmp_path / "set/README.md", CARD)
    put(tmp_path / "set/LICENSE.txt", "Be kind.")
    put(tmp_path / "set/.symaudit/report.json", "{}")
    return tmp_path / "set"


TOLD = {"labels": ("<b>`mu`:vector",)}


def test_the_card_keeps_licence_and_credit_and_nothing_stale(source, repose):
    before = files_of(source)
    copy = repose(source, "o3", seed=7, **TOLD)
    assert files_of(source) == before
    assert set(files_of(copy.folder)) == {
        "README.md",
        "LICENSE.txt",
        "data/train-00000-of-00001.parquet",
    }
    header = yaml.safe_load(copy.card.split("---")[1])
    assert (header["license"], header["tags"]) == ("cc-by-4.0", ["chemistry"])
    assert "Credit: A. Author." in copy.card
    assert "symaudit repose set --out DIR --group o3 --seed 7 --label " in copy.card
    for stale in ("Symmetry bias", "symaudit:", "12345", "old/", str(source.parent), "<b>"):
        assert stale not in copy.card


def test_the_command_in_the_card_makes_the_same_copy(source, repose, monkeypatch, capsys):
    put(source / "README.md", "")
    (source / "old/a.parquet").rename(source / "a.parquet")
    monkeypatch.chdir(source.parent)
    monkeypatch.setenv("SYMAUDIT_TERMINAL", "text")
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    copy = repose(source, "so2-z", seed=3, **TOLD)
    line = copy.card.split("```bash\n")[1].split("\n")[0].replace("symaudit", "printf '%q '", 1)
    words = shlex.split(subprocess.check_output(["bash", "-c", line], text=True))
    assert main([*words, "--rows", "2"]) == 0
    assert files_of(source.parent / "DIR") == files_of(copy.folder)
    assert "train 8 rows under so2-z" in capsys.readouterr().out


def test_the_source_and_other_folders_are_never_written_to(source, tmp_path, repose, refusal):
    (tmp_path / "link").symlink_to(source)
    (tmp_path / "dangling").symlink_to(source / "new")
    put(tmp_path / "mine/notes.txt", "mine")
    before = files_of(tmp_path)
    for out in (source, source / "new/deeper", tmp_path / "link/new", tmp_path / "dangling"):
        assert "source is never changed" in refusal(source, out=out, **TOLD)
    for out in (tmp_path / "mine", tmp_path / "mine/notes.txt", tmp_path):
        assert "never overwritten" in refusal(source, out=out, **TOLD)
    assert "is a file" in refusal(source, out=tmp_path / "mine/notes.txt/new", **TOLD)
    assert "mu" in refusal(source, out=tmp_path / "new/deeper")
    assert files_of(tmp_path) == before and not (tmp_path / "new").exists()
    (tmp_path / "empty").mkdir()
    assert len(repose(source, out=tmp_path / "empty", **TOLD).rows) == 8


def test_a_folder_that_appears_meanwhile_is_kept(source, tmp_path, refusal, monkeypatch):
    def card_of(*_):
        put(tmp_path / "copy/mine", "mine")
        return ""

    monkeypatch.setattr(copying, "card_of", card_of)
    assert "never overwritten" in refusal(source, out=tmp_path / "copy", **TOLD)
    assert files_of(tmp_path / "copy") == {"mine": b"mine"}


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_an_interruption_leaves_nothing(error, source, repose, monkeypatch):
    def card_of(*_):
        raise error

    monkeypatch.setattr(copying, "card_of", card_of)
    with pytest.raises(type(error)):
        repose(source, **TOLD)
    assert list(repose.home.iterdir()) == []


def test_a_kill_leaves_no_dataset_and_the_next_run_clears_up(source, repose, tmp_path):
    program = """
import os, sys
from symaudit.flows.cli import main
from symaudit.tasks.reposing import copying
copying.card_of = lambda *_: os.kill(os.getpid(), 9)
main(sys.argv[1:])
"""
    words = ["repose", source, "--out", repose.home / "0", "--label", *TOLD["labels"]]
    assert subprocess.run([sys.executable, "-c", program, *words], check=False).returncode == -9
    [leftover] = repose.home.iterdir()
    assert any(files_of(leftover).values())
    for folder in (repose.home, leftover):
        with pytest.raises(FileNotFoundError):
            datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))
    assert [repose(source, **TOLD).folder] == list(repose.home.iterdir())


def test_load_dataset_does_not_serve_an_earlier_copy_of_the_same_name(source, repose):
    poses = []
    for seed in range(2):
        copy = repose(source, out=repose.home / "copy", seed=seed, **TOLD)
        poses.append(copy.dataset()["train"][0]["applied_pose"])
        shutil.rmtree(copy.folder)
    assert poses[0] != poses[1]
