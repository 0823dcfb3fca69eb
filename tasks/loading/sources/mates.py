"""Which files hold parts of the same rows, going by their names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ..containers.compression import COMPRESSIONS, is_compressed
from ..formats import DEEPMD, FORMATS, IMAGE, JSON, NUMPY, TEXT, Format, suffix_of
from ..records import names

# For each file that leads a row or a run of rows, the others by name.
Mates = dict[str, dict[str, str]]

ANNOTATIONS = {
    *("masks", "mask", "labels", "label", "annotations", "gt", "depth", "segmentation", "seg"),
    *("segmentations", "segmentationclass", "segmentationobject"),
}
_MEASURED = {
    *(names.NOT_POSITIONS | names.SPECIES | names.MAYBE_SPECIES | names.CELLS | ANNOTATIONS),
    *("energy", "energies", "e", "target", "targets", "class", "classes", "segment", "natoms"),
}
# A folder with more arrays than this holds one per sample or class, not one per quantity.
_MOST_QUANTITIES = 32
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SUFFIXES = re.compile(rf"\.\w+(\.({'|'.join(COMPRESSIONS)}))?$")
# As in 7.cls and 7.depth.png, but not in cat.7.jpg.
_ENDING = re.compile(r"(?<=[^/])(\.[A-Za-z_]+)*\.\w+$")


def find_mates(formats: Mapping[str, Format], paths: Collection[str]) -> Mates:
    """formats: of the data files. paths: of all files. A file that is no key is someone's mate."""
    mates: Mates = {path: {} for path in formats}
    _join_systems(mates, [path for path in formats if formats[path] is DEEPMD], paths)
    _join_quantities(
        mates, [path for path in mates if suffix_of(path) == "npy" and not mates[path]]
    )
    _join_namesakes(mates, formats, [p for p in paths if suffix_of(p) in ("cls", "bin")])
    return mates


def _bare(path: str) -> str:
    return _SUFFIXES.sub("", path)


def _by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for path in paths:
        folders[posixpath.dirname(path)].append(path)
    return folders


def _join(mates: Mates, leader: str, named: Mapping[str, str]) -> None:
    for name, path in named.items():
        mates[leader] |= (mates.pop(path, {}) if path != leader else {}) or {name: path}


def _join_systems(mates: Mates, leaders: list[str], paths: Collection[str]) -> None:
    """DeePMD keeps the types above each set of frames, and often the frames as text too."""
    folders = _by_folder(paths if leaders else ())
    for leader in sorted(leaders, key=suffix_of):
        folder, suffix = posixpath.dirname(leader), suffix_of(leader)
        system = posixpath.dirname(folder) if suffix == "npy" else folder
        found = {p for p in folders[folder] if suffix_of(p) == suffix}
        found |= {p for p in folders[system] if re.search(r"(^|/)(type(_map)?\.raw|nopbc)", p)}
        if leader in mates:
            _join(mates, leader, {posixpath.basename(_bare(p)): p for p in sorted(found)})
        for text in (p for p in folders[system] if p != leader and "coord.raw" in p):
            mates.pop(text, None)


def _join_quantities(mates: Mates, paths: list[str]) -> None:
    """As in coords.npy and forces.npy, x_test.npy and y_test.npy, or points/7.npy and seg/7.npy."""
    # Beside other folders, "cell" or "y" is a class.
    by_folder = all(_quantity(path)[0] for path in paths if "/" in path)
    parsed = {path: _quantity(path, by_folder) for path in paths}
    groups = defaultdict(list)
    for path, (_, rest) in parsed.items():
        groups[rest].append(path)
    for group in groups.values():
        quantities = {parsed[path][0]: path for path in group}
        samples = [path for name, path in quantities.items() if names.holds_samples(name or "data")]
        if samples and len(quantities) == len(group) > 1:
            _join(mates, samples[0], {name or "data": path for name, path in quantities.items()})
    for folder in _by_folder(path for path in paths if path in mates).values():
        samples = [path for path in folder if names.holds_samples(parsed[path][0])]
        samples = samples or [path for path in folder if not parsed[path][0]]
        if len(samples) == 1 < len(folder) <= _MOST_QUANTITIES:
            own = {} if mates[samples[0]] else {parsed[samples[0]][0] or "data": samples[0]}
            others = (path for path in folder if path != samples[0])
            _join(mates, samples[0], own | {posixpath.basename(_bare(p)): p for p in others})
    for path, (name, _) in parsed.items():
        if mates.get(path) == {} and name and not names.holds_samples(name):
            mates[path] = {name: path}


def is_measured(path: str, mates: Mates) -> bool:
    """Whether it holds something measured on samples, such as forces, and they were not found."""
    return [*mates[path].values()] == [path] and not any(map(names.holds_samples, mates[path]))


def is_named_points(path: str) -> bool:
    return suffix_of(path) in ("npy", "txt") and names.core(_quantity(path)[0]) in names.POSITIONS


def _quantity(path: str, folders: bool = True) -> tuple[str, tuple[str, ...]]:
    """The quantity that the file's name, or its folder's, stands for; and the rest of the path."""
    parts = _bare(path).split("/")
    for depth in reversed(range(0 if folders else len(parts) - 1, len(parts))):
        words = _WORD.findall(parts[depth])
        own = [word for word in words if not word.isdecimal() and _is_quantity(word)]
        if own and (depth == len(parts) - 1 or own == words != ["data"]):
            own = [w for w in words if w in own or w.lower() in {*names.FRACTIONAL, "atomic"}]
            rest = "_".join(word for word in words if word not in own)
            return "_".join(own), (*parts[:depth], rest, *parts[depth + 1 :])
    return "", tuple(parts)


def _is_quantity(word: str) -> bool:
    return word.lower() in _MEASURED or names.holds_samples(word)


def _join_namesakes(mates: Mates, formats: Mapping[str, Format], others: list[str]) -> None:
    """WebDataset's rule, in any container: 7.jpg, 7.png, 7.cls and 7.json are one row."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for path in (*mates, *others):
        plain = posixpath.splitext(path)[0] if is_compressed(path) else path
        if (match := _ENDING.search(plain)) and formats.get(path, JSON).holds != "files":
            rows[plain[: match.start()]][match[0][1:].lower()] = path
    shared = [row for row in rows.values() if len(row) > 1]
    # A few files may share a name by chance.
    for row in shared if len(shared) > max(1, len(rows) / 2) else ():
        known = {ending: formats.get(path) for ending, path in row.items()}
        if not (data := {ending: form for ending, form in known.items() if form}):
            continue
        first = min(data, key=lambda ending: _precedence(ending, data[ending]))
        main, pictures = data[first], [ending for ending in data if data[ending] is IMAGE]
        if main is IMAGE and len(pictures) > 1:
            _join(mates, row[first], {ending: row[ending] for ending in pictures})
        for ending, form in known.items():
            if ending != first and (not form or (form in (JSON, NUMPY) and main.holds != "table")):
                name = ending.rpartition(".")[0] or ("data" if form is NUMPY else ending)
                _join(mates, row[first], {name: row[ending]})


def _precedence(ending: str, form: Format) -> tuple[bool, int, int, int]:
    """A photograph comes before its mask, which is never stored with loss."""
    word, _, suffix = ending.rpartition(".")
    is_note = word in _MEASURED or form is TEXT
    kind = ("shapes", "pictures", "arrays", "table").index(form.holds)
    return is_note, kind, FORMATS.index(form), (*form.suffixes, suffix).index(suffix)
