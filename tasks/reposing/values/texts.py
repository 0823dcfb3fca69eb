"""A structure that is written as text. Only its numbers, or the order of its lines, change."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....symmetry.posing.field_kinds import kinds_by_name
from ...loading.errors import BadRowError, brief, is_verdict_on_data
from ...loading.formats.crystals import cif_blocks
from ...loading.formats.structure_text import LINE_FORMAT, dialect_of, parse_structure, printed_dict
from ...loading.formats.structures import COUNTS_LINE
from ...loading.records.structure import Structure
from . import Turn

Places = NDArray[np.int64]

# PDB has three decimals.
_ROUNDING = 2e-3
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SEVERAL = re.compile(rf"{_NUMBER}(?:[\s,\[\]]+{_NUMBER}){{2,}}")
# These place the molecule in its crystal or assembly, in the old frame.
_PDB_FRAME = ("ANISOU", "SIGUIJ", "CRYST1", "SCALE", "ORIGX", "MTRIX", "REMARK 290", "REMARK 350")
_MMCIF_FRAME = (
    "atom_site_anisotrop",
    "atom_sites",
    "cell",
    "pdbx_struct_oper_list",
    "struct_ncs_oper",
)


def turned_text(text: str, column: str, turn: Turn) -> str:
    before = parse_structure(text, column)
    if not before.oriented:
        return text
    cell = None if before.cell is None else turn("cell", before.cell)
    expected = Structure(turn("positions", before.positions), before.species, cell)
    return _rewritten(text, column, _TURNED, turn, expected)


def reordered_text(text: str, column: str, places: Places) -> str:
    before, order = parse_structure(text, column), places.argsort()
    if len(order) != len(before.positions) or before.frames > 1:
        raise BadRowError(f"has another number of atoms in {column!r}")
    species = None if before.species is None else before.species[order]
    expected = Structure(before.positions[order], species, before.cell)
    return _rewritten(text, column, _REORDERED, order, expected)


def _rewritten(
    text: str,
    column: str,
    writers: dict[str, Callable[[str, Any], str]],
    how: Any,
    expected: Structure,
) -> str:
    """Formats have many dialects, so each new text is read back."""
    dialect = str(dialect_of(text))
    if dialect not in writers:
        raise BadRowError(f"has {dialect} in {column!r}, whose order of atoms has a meaning")
    try:
        text = writers[dialect](text.replace("\r\n", "\n"), how)
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        raise BadRowError(
            f"has {dialect} in {column!r} that cannot be rewritten ({brief(error)})"
        ) from error
    found = parse_structure(text, column)
    for name in ("positions", "species", "cell"):
        one, other = (np.asarray(getattr(each, name), float) for each in (found, expected))
        if one.shape != other.shape or not np.allclose(one, other, 0, _ROUNDING, equal_nan=True):
            raise BadRowError(f"has {dialect} in {column!r} in a dialect that cannot be rewritten")
    return text


def _spelled(values: NDArray[Any]) -> list[str]:
    return [f"{value:.10f}" for value in values.ravel()]


def _numbers(words: Any) -> NDArray[np.float64]:
    """QM9 writes its exponents as Mathematica does."""
    return np.vectorize(lambda word: float(word.replace("*^", "e")), [float])(words)


def _kind(name: str) -> str:
    if name.lower() in ("pos", "lattice"):
        return "positions" if name.lower() == "pos" else "cell"
    if kinds := kinds_by_name(name):
        return kinds[-1]
    raise ValueError(f"it is not known how its {name} turns")


def _frames(lines: list[str]) -> Iterator[tuple[int, slice]]:
    """Of XYZ: the line of each comment, and those of its atoms."""
    at = 0
    while at < len(lines):
        if lines[at].strip().isdecimal():
            yield at + 1, slice(at + 2, at := at + 2 + int(lines[at]))
        else:
            at += 1


def _turn_xyz(text: str, turn: Turn) -> str:
    def turn_value(match: re.Match[str]) -> str:
        if match[1].lower() == "pbc" or not _SEVERAL.fullmatch(match[2].strip(" []")):
            return match[0]
        values = _numbers(re.findall(_NUMBER, match[2]))
        values = values.reshape(3, 3) if values.size == 9 else values
        return f'{match[1]}="{" ".join(_spelled(turn(_kind(match[1]), values)))}"'

    lines = text.split("\n")
    for comment, atoms in _frames(lines):
        table, start = np.array([line.split() for line in lines[atoms]], object), 0
        stated = re.search(r"(?i)\bproperties\s*=\s*(\S+)", lines[comment])
        layout = stated[1] if stated else f"species:S:1:pos:R:3:extra:R:{table.shape[1] - 4}"
        for name, sort, width in re.findall(r"([^:\"]+):(\w):(\d+)", layout):
            columns = slice(start, start := start + int(width))
            if sort.upper() == "R" and int(width) >= 3:
                turned = turn(_kind(name), _numbers(table[:, columns]))
                table[:, columns] = np.reshape(_spelled(turned), turned.shape)
        lines[comment] = re.sub(r'([^\s=]+)\s*=\s*"([^"]*)"', turn_value, lines[comment])
        lines[atoms] = map(" ".join, table)
    return "\n".join(lines)


def _turn_fixed(
    lines: list[str], numbers: Sequence[int], start: int, width: int, decimals: int, turn: Turn
) -> None:
    """x, y and z are in fixed columns of these lines."""
    starts = range(start, start + 3 * width, width)
    points = _numbers([[lines[n][at : at + width] for at in starts] for n in numbers])
    for number, point in zip(numbers, turn("positions", points), strict=True):
        spelled = "".join(f"{value:{width}.{decimals}f}" for value in point)
        lines[number] = lines[number][:start] + spelled + lines[number][starts.stop :]


def _turn_sdf(text: str, turn: Turn) -> str:
    def turn_atom(match: re.Match[str]) -> str:
        return match[1] + " ".join(_spelled(turn("positions", _numbers([match[2].split()]))))

    for name, value in re.findall(r"(?m)^>.*<(.*)>.*\n(.*)", text):
        if "." in value and _SEVERAL.fullmatch(value.strip(" []()")):
            raise ValueError(f"it is not known how its {name} turns")
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if COUNTS_LINE.match(line) and (count := int(line[:3])):
            _turn_fixed(lines, range(at + 1, at + 1 + count), 0, 10, 4, turn)
    atom = rf"(?m)^(M  V30 \d+ +\S+ +)({_NUMBER} +{_NUMBER} +{_NUMBER})"
    atoms = r"(?s)BEGIN ATOM.*?END ATOM"
    return re.sub(atoms, lambda block: re.sub(atom, turn_atom, block[0]), "\n".join(lines))


def _turn_pdb(text: str, turn: Turn) -> str:
    lines = [line for line in text.split("\n") if not line.startswith(_PDB_FRAME)]
    atoms = [at for at, line in enumerate(lines) if line.startswith(("ATOM", "HETATM"))]
    _turn_fixed(lines, atoms, 30, 8, 3, turn)
    return "\n".join(lines)


def _turn_mmcif(text: str, turn: Turn) -> str:
    blocks = cif_blocks(text)
    for block in blocks:
        for category in _MMCIF_FRAME:
            block.find_mmcif_category(f"_{category}.").erase()
        columns = [block.find_values(f"_atom_site.Cartn_{axis}") for axis in "xyz"]
        if len(columns[0]):
            points = turn("positions", _numbers(list(map(list, columns))).T)
            for column, values in zip(columns, points.T, strict=True):
                for atom, value in enumerate(values):
                    column[atom] = f"{value:.4f}"
    return blocks.as_string()


def _turn_poscar(text: str, turn: Turn) -> str:
    def turn_lines(kind: str, start: int, count: int) -> None:
        words = [line.split() for line in lines[start : start + count]]
        points = turn(kind, _numbers([each[:3] for each in words]))
        for at, (point, old) in enumerate(zip(points, words, strict=True), start):
            lines[at] = "  " + " ".join([*_spelled(point), *old[3:]])

    lines = text.split("\n")
    counts = 5 if lines[5].split()[0].isdecimal() else 6
    count = sum(int(word) for word in lines[counts].split() if word.isdecimal())
    system = counts + 1 + (lines[counts + 1].strip()[0] in "sS")
    if _numbers(re.findall(_NUMBER, " ".join(lines[system + 1 + count :]))).any():
        raise ValueError("it has velocities")
    turn_lines("cell", 2, 3)
    if lines[system].strip()[0] in "cCkK":
        turn_lines("positions", system + 1, count)
    return "\n".join(lines)


def _turn_pymatgen(text: str, turn: Turn) -> str:
    whole = printed_dict(text)
    stored = whole.get("structure", whole)
    if lattice := stored.get("lattice"):
        lattice["matrix"] = turn("cell", np.reshape(lattice["matrix"], (3, 3)) * 1.0).tolist()
    for site in stored["sites"]:
        if site.get("xyz"):
            site["xyz"] = turn("positions", np.array([site["xyz"]], float))[0].tolist()
        for name, value in (properties := site.get("properties") or {}).items():
            if np.size(value) >= 3 and np.asarray(value).dtype.kind == "f":
                properties[name] = turn(_kind(name), np.array([value]))[0].tolist()
    return json.dumps(whole)


def _in_order(items: Sequence[Any], order: Places) -> list[Any]:
    if len(items) != len(order):
        raise ValueError("it does not list each atom once")
    return [items[number] for number in order]


def _reorder_xyz(text: str, order: Places) -> str:
    lines = text.split("\n")
    for _, atoms in _frames(lines):
        lines[atoms] = _in_order(lines[atoms], order)
    return "\n".join(lines)


def _reorder_pymatgen(text: str, order: Places) -> str:
    whole = printed_dict(text)
    stored = whole.get("structure", whole)
    stored["sites"] = _in_order(stored["sites"], order)
    return json.dumps(whole)


def _reorder_lines(text: str, order: Places) -> str:
    start = LINE_FORMAT.search(text)
    assert start is not None
    atom = re.compile(r"(?<!\S)[A-Z]\w*(?:\s+\S+){3}")
    head, body = text[: start.start()], text[start.start() :]
    atoms = iter(_in_order(atom.findall(body), order))
    return head + atom.sub(lambda _: next(atoms), body)


def _reorder_cif(text: str, order: Places) -> str:
    """The lines of a site that several elements share stay together."""
    lines = text.split("\n")
    tags = [line.strip().lower().replace(".", "_") for line in lines]
    first = start = tags.index("_atom_site_fract_x")
    while not tags[first - 1].startswith("loop_"):
        first -= 1
    while tags[start].startswith("_") or not tags[start]:
        start += 1
    names, numbers = list(filter(None, tags[first:start])), []
    for number in range(start, len(lines)):
        if tags[number].startswith(("_", "loop_", "data_")):
            break
        numbers += [number] * bool(tags[number] and not tags[number].startswith("#"))
    sites: dict[Any, list[str]] = {}
    for number in numbers:
        cells = re.findall(r"""'[^']*'|"[^"]*"|\S+""", lines[number])
        place = tuple(cells[names.index(f"_atom_site_fract_{axis}")] for axis in "xyz")
        sites.setdefault(place if len(numbers) > len(order) else number, []).append(lines[number])
    shuffled = (line for site in _in_order([*sites.values()], order) for line in site)
    for number, line in zip(numbers, shuffled, strict=True):
        lines[number] = line
    return "\n".join(lines)


_TURNED: dict[str, Callable[[str, Any], str]] = {
    "pymatgen": _turn_pymatgen,
    "CIF": _turn_mmcif,
    "SDF": _turn_sdf,
    "XYZ": _turn_xyz,
    "POSCAR": _turn_poscar,
    "PDB": _turn_pdb,
}
_REORDERED: dict[str, Callable[[str, Any], str]] = {
    "pymatgen": _reorder_pymatgen,
    "CIF": _reorder_cif,
    "XYZ": _reorder_xyz,
    "crystal lines": _reorder_lines,
}
