"""Which files hold parts of the same rows, going by their names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from ..containers.compression import is_compressed
from ..formats import DEEPMD, FORMATS, IMAGE, JSON, NIFTI, NUMPY, TEXT, Format, suffix_of
from ..records import names
from .cases import by_case
from .quantities import ANNOTATIONS, MEASURED, bare, by_folder, by_rows, quantity_of

# For each file that leads a row or a run of rows, the others by name.
Mates = dict[str, dict[str, str]]

_SUFFIX = re.compile(r"\.\w+$")
# As in 7.cls and 7.depth.png, but not in cat.7.jpg.
_ENDING = re.compile(r"(?<=[^/])(\.[A-Za-z_]+)*\.\w+$")


def find_mates(formats: Mapping[str, Format], paths: Collection[str]) -> Mates:
    """formats: of the data files. paths: of all files. A file that is no key is someone's mate."""
    mates: Mates = {path: {} for path in formats}
    _join_systems(mates, [path for path in formats if formats[path] is DEEPMD], paths)
    for leader, named in by_rows([p for p in mates if suffix_of(p) == "npy" and not mates[p]]):
        if leader in mates:
            _join(mates, leader, named)
    for leader, named in by_case([path for path in formats if formats[path] is NIFTI]):
        _join(mates, leader, named)
    _join_namesakes(mates, formats, [p for p in paths if suffix_of(p) in ("cls", "bin")])
    return mates


def _join(mates: Mates, leader: str, named: Mapping[str, str]) -> None:
    for name, path in named.items():
        mates[leader] |= (mates.pop(path, {}) if path != leader else {}) or {name: path}


def _join_systems(mates: Mates, leaders: list[str], paths: Collection[str]) -> None:
    """DeePMD keeps the types above each set of frames, and often the frames as text too."""
    folders = by_folder(paths if leaders else ())
    for leader in sorted(leaders, key=suffix_of):
        folder, suffix = posixpath.dirname(leader), suffix_of(leader)
        system = posixpath.dirname(folder) if suffix == "npy" else folder
        found = {p for p in folders[folder] if suffix_of(p) == suffix}
        found |= {p for p in folders[system] if re.search(r"(^|/)(type(_map)?\.raw|nopbc)", p)}
        if leader in mates:
            _join(mates, leader, {posixpath.basename(bare(p)): p for p in sorted(found)})
        for text in (p for p in folders[system] if p != leader and "coord.raw" in p):
            mates.pop(text, None)


def is_measured(path: str, mates: Mates) -> bool:
    """Whether it holds something measured on samples, such as forces, and they were not found."""
    return [*mates[path].values()] == [path] and not any(map(names.holds_samples, mates[path]))


def is_named_points(path: str) -> bool:
    return (
        suffix_of(path) in ("npy", "npz", "txt")
        and names.core(quantity_of(path).name) in names.POSITIONS
    )


def _join_namesakes(mates: Mates, formats: Mapping[str, Format], others: list[str]) -> None:
    """WebDataset's rule, in any container: 7.jpg, 7.png, 7.cls and 7.json are one row."""
    paths = [path for path in (*mates, *others) if formats.get(path, JSON).holds != "files"]
    if len({path.rpartition("/")[2].partition(".")[2] for path in paths}) < 2:
        return
    rows = _by_stem(paths, _ENDING)
    if len(rows) < len({ending for row in rows.values() for ending in row}):  # cat.au.jpg
        rows = _by_stem(paths, _SUFFIX)
    shared = [row for row in rows.values() if len(row) > 1]
    # A few files may share a name by chance.
    for row in shared if len(shared) > max(1, len(rows) / 2) else ():
        known = {ending: formats.get(path) for ending, path in row.items()}
        if not (data := {ending: form for ending, form in known.items() if form}):
            continue
        first = min(data, key=lambda ending: _precedence(ending, data[ending]))
        main, pictures = data[first], [ending for ending in data if data[ending] is IMAGE]
        # Other pictures of one subject, such as 7.happy.png and 7.sad.png, are rows of their own.
        own = [end for end in pictures if "." in end and end.rpartition(".")[0] not in ANNOTATIONS]
        if len(own) > 1 and len(pictures) == len(row):
            continue
        if main is IMAGE and len(pictures) > 1:
            _join(mates, row[first], {ending: row[ending] for ending in pictures})
        for ending, form in known.items():
            if ending != first and (not form or (form in (JSON, NUMPY) and main.holds != "table")):
                name = ending.rpartition(".")[0] or ending
                _join(mates, row[first], {name: row[ending]})


def _by_stem(paths: list[str], endings: re.Pattern[str]) -> dict[str, dict[str, str]]:
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        plain = posixpath.splitext(path)[0] if is_compressed(path) else path
        if match := endings.search(plain):
            rows[plain[: match.start()]][match[0][1:].lower()] = path
    return rows


def _precedence(ending: str, form: Format) -> tuple[bool, int, int, int]:
    """A photograph comes before its mask, which is never stored with loss."""
    word, _, suffix = ending.rpartition(".")
    is_note = word in (ANNOTATIONS if form is IMAGE else MEASURED) or form is TEXT
    kind = ("shapes", "pictures", "arrays", "table").index(form.holds)
    return is_note, kind, FORMATS.index(form), (*form.suffixes, suffix).index(suffix)
