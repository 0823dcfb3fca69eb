"""Odd rows, from a folder of images to the CSV that names their files."""

import csv
import json

import numpy as np
from PIL import Image

from .helpers import GLOBAL_ONLY


def test_turned_files_are_named_with_the_turn_that_mends_them(symaudit, mlflow_client, tmp_path):
    data, out, rng = tmp_path / "skies", tmp_path / "out", np.random.default_rng(0)
    data.mkdir()
    skies = (np.linspace(150, 0, 8)[:, None] + rng.uniform(0, 100, (200, 8, 8))).astype(np.uint8)
    for number, sky in enumerate(skies):
        Image.fromarray(np.rot90(sky, number % 25 == 3)).save(data / f"{number:03}.png")
    done = symaudit("run", data, *GLOBAL_ONLY, "--rows", "150", "--out", out)

    report = json.loads((out / "report.json").read_text())
    listed = list(csv.DictReader((out / "odd_rows.csv").read_text().splitlines()))
    assert [int(odd["row"]) for odd in listed] == [odd["row"] for odd in report["odd_rows"]]
    assert len(listed) >= 4
    for odd in listed:
        turn = json.loads(odd["turn"])
        with Image.open(data / odd["where"]) as image:
            mended = image.rotate(round(np.degrees(np.arctan2(turn[1][0], turn[0][0]))))
        assert (np.array(mended) == skies[int(odd["row"])]).all()
        assert odd["in_words"] == "90 degrees clockwise"
    assert f"{len(listed)} of 150 rows" in done.out + done.err
    logged = mlflow_client.list_artifacts(report["mlflow_run_id"])
    assert "odd_rows.csv" in [artifact.path for artifact in logged]
