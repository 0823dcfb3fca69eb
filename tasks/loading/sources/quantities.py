"""Which NPY files hold quantities of the same rows, as coords.npy and forces.npy do."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from ..containers.compression import COMPRESSIONS
from ..records import names

ANNOTATIONS = {
    *("masks", "mask", "labels", "label", "annotations", "gt", "depth", "segmentation", "seg"),
    *("segmentations", "segmentationclass", "segmentationobject", "instance", "alpha"),
}
MEASURED = {
    *(names.NOT_POSITIONS | names.SPECIES | names.MAYBE_SPECIES | names.CELLS | ANNOTATIONS),
    *("energy", "energies", "e", "target", "targets", "class", "classes", "segment", "natoms"),
}
# The other words may also name a class, as in cell_7.npy.
_NEVER_SAMPLES = {"force", "forces", "gradients", "velocities", "normals", "labels", "masks"}
_QUALIFIERS = {*names.FRACTIONAL, "atomic", "nuclear"}
# A folder with more arrays than this holds one per sample or class, not one per quantity.
_MOST_QUANTITIES = 32
# Digits end a word, as in coords2, but do not cut up a hash.
_WORD = re.compile(r"[^\W\d_]{3,}(?=\d+(?![^\W_]))|[^\W_]+")
_SUFFIXES = re.compile(rf"\.\w+(\.({'|'.join(COMPRESSIONS)}))?$")

# The path of each quantity, by its name.
_Files = dict[str, str]


class Quantity(NamedTuple):
    """What a file's name, or else its folder's, stands for; and the rest of its path."""

    name: str
    rest: tuple[str, ...]

    @property
    def is_measured(self) -> bool:
        return bool(self.name) and not names.holds_samples(self.name)


def bare(path: str) -> str:
    return _SUFFIXES.sub("", path)


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for path in paths:
        folders[posixpath.dirname(path)].append(path)
    return folders


def quantity_of(path: str, folders: bool = True) -> Quantity:
    parts = bare(path).split("/")
    for depth in reversed(range(0 if folders else len(parts) - 1, len(parts))):
        words = _WORD.findall(parts[depth])
        own = [word for word in words if not word.isdecimal() and _is_quantity(word)]
        if own and (depth == len(parts) - 1 or own == words != ["data"]):
            own = [word for word in words if word in own or word.lower() in _QUALIFIERS]
            rest = "_".join(word for word in words if word not in own)
            return Quantity("_".join(own), (*parts[:depth], rest, *parts[depth + 1 :]))
    return Quantity("", tuple(parts))


def by_rows(paths: Collection[str]) -> Iterator[tuple[str, _Files]]:
    """Each file of samples with all the files of its rows, then each that has lost its samples."""
    # Beside other folders, "cell" or "y" is a class.
    folders = all(quantity_of(path).name for path in paths if "/" in path)
    found = {path: quantity_of(path, folders) for path in paths}
    groups: dict[tuple[str, ...], _Files] = defaultdict(dict)
    for path, (name, rest) in found.items():
        groups[rest].setdefault(name or "data", path)
    groups = {rest: group for rest, group in groups.items() if any(map(names.holds_samples, group))}
    for rest, more in (_with_further_words(groups, found) | _beside_unnamed(found)).items():
        groups[rest] = groups.get(rest, {}) | more
    joined = [group for group in groups.values() if len(group) > 1]
    # cell_7.npy and cloud_7.npy are classes beside chair_7.npy, as x.npy and y.npy are among many.
    is_series = any(not found[path].name and re.search(r"[a-z]_\d+$", bare(path)) for path in paths)
    numbered = any(found[_samples(group)].rest[-1].isdecimal() for group in joined)
    if (is_series and numbered) or 2 * sum(map(len, joined)) <= len(paths):
        joined = []
    yield from ((_samples(group), group) for group in joined)
    for path in found.keys() - {path for group in joined for path in group.values()}:
        name, rest = found[path]
        is_plain = len(name) > 1 and rest[-1] in ("", *names.SPLIT_OF_WORD)
        if found[path].is_measured and (is_plain or name.lower() in _NEVER_SAMPLES):
            yield path, {name: path}


def _is_quantity(word: str) -> bool:
    return word.lower() in MEASURED or names.holds_samples(word)


def _samples(group: _Files) -> str:
    return next(path for name, path in group.items() if names.holds_samples(name))


def _with_further_words(
    groups: Mapping[tuple[str, ...], _Files], found: Mapping[str, Quantity]
) -> dict[tuple[str, ...], _Files]:
    """homo.npy joins coords.npy, and 7_sem_label.npy joins 7_points.npy."""
    named = {rest: group for rest, group in groups.items() if found[_samples(group)].name}
    added: dict[tuple[str, ...], _Files] = defaultdict(dict)
    for path, quantity in found.items() if named else ():
        if quantity.rest not in named and (quantity.is_measured or not quantity.name):
            *folders, stem = bare(path).split("/")
            for shared, own in _cuts(_WORD.findall(stem)):
                if (*folders, shared) in named:
                    added[(*folders, shared)][own] = path
                    break

    def are_quantities(group: _Files, more: _Files) -> bool:
        """And not other samples, as beside sample.npy, or in a numbered series."""
        is_vague = names.core(found[_samples(group)].name) in names.VAGUE
        measured = (found[path] for path in (*group.values(), *more.values()))
        is_shown = any(each.is_measured and each.name not in ("e", "f") for each in measured)
        numbered = any(re.search(r"\d", own) and not found[p].name for own, p in more.items())
        return (is_shown or not is_vague) and not numbered and len(more) <= _MOST_QUANTITIES

    return {rest: more for rest, more in added.items() if are_quantities(named[rest], more)}


def _cuts(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each start or end of a name, the longest first, with what remains."""
    for length in reversed(range(len(words))):
        yield "_".join(words[:length]), "_".join(words[length:])
        yield "_".join(words[len(words) - length :]), "_".join(words[: len(words) - length])


def _beside_unnamed(found: Mapping[str, Quantity]) -> dict[tuple[str, ...], _Files]:
    """forces.npy joins aspirin.npy, if no other file of the folder could hold samples."""
    added = {}
    for paths in by_folder(found).values():
        samples = [path for path in paths if not found[path].is_measured]
        if len(samples) == 1 and not found[samples[0]].name:
            others = (path for path in paths if path != samples[0])
            added[found[samples[0]].rest] = {posixpath.basename(bare(p)): p for p in others}
    return added
