"""Odd rows in words, in the CSV, on the page, and nowhere in what is published."""

import csv
import io
import json
import time
from base64 import b64decode, b64encode

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from symaudit.symmetry.errors import InputError
from symaudit.symmetry.kinds.figures import Picture, Sketch
from symaudit.tasks.delivering import delivery
from symaudit.tasks.drawing import gallery
from symaudit.tasks.rendering import render_html
from symaudit.tasks.report import Report, odd_rows
from symaudit.tasks.tracking import Occasion

from ..reports import HOSTILE, portrait, report

QUARTER = [[0.0, -1.0], [1.0, 0.0]]
ABOUT_X = [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]


def with_odd_rows(where="row 5 of train.parquet", turn=ABOUT_X, shows="directions"):
    figures = portrait(shows)
    listed = [{"row": row, "score": 0.97, "turn": turn, "where": where} for row in (31_007, 5)]
    return report(odd_rows=listed, portrait=figures | {"odd": figures["most"]})


def about(vector):
    return Rotation.from_rotvec(vector, degrees=True).as_matrix()


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        (QUARTER, "90° anticlockwise"),
        (about([0, 0, -37])[:2, :2], "37° clockwise"),
        (-np.eye(2), "180°"),
        (np.diag([-1, 1]), "flip left to right"),
        (np.diag([1, -1]), "flip top to bottom"),
        ([[0, 1], [1, 0]], "flip about the rising diagonal"),
        (ABOUT_X, "90° anticlockwise about x"),
        (about([0, -90, 0]), "90° clockwise about y"),
        (about([0, 30, 40]), "50° anticlockwise about (0, 0.6, 0.8)"),
        (np.diag([1, -1, 1]), "mirror in y"),
        (about([0, 0, 90]) @ np.diag([1, 1, -1]), "mirror in z, then 90° anticlockwise about it"),
        (about([0, 0, -30]) @ np.diag([1, 1, -1]), "mirror in z, then 30° clockwise about it"),
        (-np.eye(3), "mirror in x, y and z"),
    ],
)
def test_a_turn_in_words(turn, words):
    assert odd_rows.in_words(np.array(turn, float).tolist()) == words


def test_a_rounded_turn_has_the_quaternion_that_scipy_gives():
    for turn in Rotation.random(200, random_state=0).as_matrix().round(3):
        expected = Rotation.from_matrix(turn).as_quat(canonical=True)
        assert odd_rows._quaternion(turn.tolist()) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("where", ["=cmd|'/c calc'!A1.png", "\t@SUM(A1)", "-2+3.jpg", HOSTILE])
def test_the_csv_holds_no_formula_and_gives_back_the_turn(where):
    text = odd_rows.table(with_odd_rows(where, about([0, -90, 0]).tolist()).odd_rows)
    first, second = csv.DictReader(io.StringIO(text))
    assert (first["row"], second["row"], len(text.splitlines())) == ("31007", "5", 3)
    assert np.allclose(json.loads(first["turn"]), about([0, -90, 0]))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in first.values())


@pytest.mark.parametrize(
    ("turn", "moved"), [(QUARTER, np.rot90), ([[0, 1], [1, 0]], lambda rows: rows[::-1, ::-1].T)]
)
def test_a_picture_is_drawn_turned(turn, moved):
    pixels = np.arange(25, dtype=np.uint8).reshape(5, 5)
    url = gallery.picture_url(Picture(5, b64encode(pixels.tobytes()).decode()), turn)
    assert (
        np.array(Image.open(io.BytesIO(b64decode(url.partition(",")[2])))) == moved(pixels)
    ).all()


def test_a_sketch_is_drawn_turned():
    def dots(points, turn=None):
        sketch = Sketch(b64encode((points + 128).astype(np.uint8).tobytes()).decode())
        return gallery.drawing(sketch, in_order=False, turn=turn).partition("<path")[2]

    points = np.random.default_rng(0).integers(-100, 100, (12, 3))
    assert dots(points, ABOUT_X) == dots(points @ np.transpose(ABOUT_X)) != dots(points)


def test_the_page_shows_a_row_as_stored_and_as_turned():
    page = render_html(with_odd_rows(HOSTILE, QUARTER, "means"))
    assert "2 of 10,000 rows" in page
    assert page.count('alt="Row 31007 ') == 2
    assert "90° anticlockwise" in page
    assert "<script" not in page
    assert "Odd rows" not in render_html(report(portrait=portrait()))


def test_nothing_of_them_is_published():
    assert with_odd_rows().published() == report(portrait=portrait()).published()
    assert "odd" not in json.dumps(with_odd_rows().published())


def test_a_reused_folder_keeps_no_stale_csv(tmp_path):
    for audit, is_there in ((with_odd_rows(), True), (report(), False)):
        delivery._write_files(delivery.Measured(audit, Occasion(time.time()), tmp_path))
        assert (tmp_path / "odd_rows.csv").exists() == is_there


def test_a_turn_that_is_no_matrix_is_refused():
    stored = json.loads(with_odd_rows().to_json())
    stored["odd_rows"][0]["turn"] = [[1, 0, 0], [0, 1]]
    with pytest.raises(InputError, match="odd_rows"):
        Report.from_json(json.dumps(stored))
