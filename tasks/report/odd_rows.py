"""A report's odd rows for people: their turns in words, and their CSV."""

import csv
import io
import json
import math
from collections.abc import Sequence

from ...symmetry.audits.odd.results import OddRow
from ..drawing import formats
from ..drawing.gallery import Matrix
from .model import Report

FILE = "odd_rows.csv"

# A spreadsheet runs a cell that starts so.
_FORMULA_STARTS = ("=", "+", "-", "@")
_FLIPS = {
    0: "flip top to bottom",
    45: "flip about the rising diagonal",
    90: "flip left to right",
    135: "flip about the falling diagonal",
}


def count(report: Report) -> str:
    found = len(report.odd_rows)
    verb = "seems" if found == 1 else "seem"
    return f"{found:,} of {report.dataset.rows_used:,} rows {verb} to be out of the common pose"


def table(odd_rows: Sequence[OddRow]) -> str:
    text = io.StringIO()
    lines = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    lines.writerow(["row", "score", "turn", "in_words", "where"])
    for odd in odd_rows:
        where = formats.one_line(odd.where or "")
        where = f"./{where}" if where.startswith(_FORMULA_STARTS) else where
        # Some spreadsheets garble all but ASCII.
        words = in_words(odd.turn).replace("°", " degrees")
        lines.writerow([odd.row, odd.score, json.dumps(odd.turn), words, where])
    return text.getvalue()


def in_words(turn: Matrix) -> str:
    return _in_the_plane(turn) if len(turn) == 2 else _in_space(turn)


def _in_the_plane(turn: Matrix) -> str:
    (a, b), (c, d) = turn
    angle = math.degrees(math.atan2(c, a))
    if a * d < b * c:
        line = round(angle / 2) % 180
        return _FLIPS.get(line, f"flip about a line {line}° anticlockwise from level")
    return _angle(round(angle))


def _in_space(turn: Matrix) -> str:
    import numpy as np

    matrix = np.array(turn)
    sign = np.sign(np.linalg.det(matrix))
    if not sign:
        return "no turn"
    *vector, cosine = _quaternion((sign * matrix).tolist())
    if not (angle := round(2 * math.degrees(math.atan2(sine := math.hypot(*vector), cosine)))):
        return "0°" if sign > 0 else "mirror in x, y and z"
    axis = np.array(vector) / sine
    # Of the two directions of an axis, the one that is mostly positive.
    side = 1 if axis[np.abs(axis).round(6).argmax()] > 0 else -1
    named = _axis([round(side * part, 2) for part in axis.tolist()])
    if sign > 0:
        return f"{_angle(side * angle)} about {named}"
    # Minus a rotation is a mirror across its axis, and half a turn more.
    rest = side * (angle - 180)
    return f"mirror in {named}" + (f", then {_angle(rest)} about it" if rest else "")


def _quaternion(rotation: Matrix) -> list[float]:
    """x, y, z and w >= 0 of the nearest rotation. SciPy takes a third of a second to import."""
    import numpy as np

    (a, b, c), (d, e, f), (g, h, i) = rotation
    products = [
        [a - e - i, b + d, c + g, h - f],
        [b + d, e - a - i, f + h, c - g],
        [c + g, f + h, i - a - e, d - b],
        [h - f, c - g, d - b, a + e + i],
    ]
    found = np.linalg.eigh(products).eigenvectors[:, -1]
    return [float(part) for part in (found if found[3] >= 0 else -found)]


def _angle(degrees: int) -> str:
    """As seen from the tip of an axis. In a spreadsheet, a minus sign would start a formula."""
    size = abs(degrees)
    return "180°" if size == 180 else f"{size}° {'anticlockwise' if degrees > 0 else 'clockwise'}"


def _axis(parts: list[float]) -> str:
    if sorted(parts) == [0, 0, 1]:
        return "xyz"[parts.index(1)]
    return f"({', '.join(f'{part:zg}' for part in parts)})"
