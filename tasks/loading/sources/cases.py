"""Which NIfTI files are the scans and masks of one case, going by their names."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..records.names import MASKS, SCANS, VOLUMES
from .quantities import bare

# nnU-Net's folders: imagesTr, labelsTs and the like.
SPLIT_FOLDER = re.compile(r"(?<![^/])(images|labels)(Tr|Ts|Val?)(?=/)")
_WORD = re.compile(r"[^\W_]+")
_CHANNEL = re.compile(r"_(\d{4})$")
# With fewer folders, each may be a class whose files happen to have the same names.
_MANY_CASES = 8
# nnU-Net numbers a case's channels so. Higher numbers count the cases themselves.
_MOST_CHANNELS = 8
_PARTS = MASKS | SCANS | VOLUMES


class _Named(NamedTuple):
    case: tuple[str, ...]
    part: str
    is_mask: bool


def by_case(paths: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The leading file of each case that has several, with those to choose from, by name.

    A mask that has no scan comes alone.
    """
    stems = {path: SPLIT_FOLDER.sub(r"\2/\1", bare(path)) for path in sorted(paths)}
    numbers = [int(m[1]) for stem in stems.values() if (m := _CHANNEL.search(stem))]
    firsts = {posixpath.basename(stem) for stem in stems.values() if stem.endswith("_0000")}
    has_channels = len(firsts) > 1 and max(numbers) < _MOST_CHANNELS
    recurring = _recurring(stems.values())
    found = {path: _named(stem, has_channels, recurring) for path, stem in stems.items()}
    with_scan = {each.case for each in found.values() if not each.is_mask}
    cases: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for path, (case, part, is_mask) in sorted(found.items(), key=lambda item: item[1].is_mask):
        # As in 7/ct.nii and 7/segmentations/liver.nii.
        if is_mask and case not in with_scan and (*case[:-1], "") in with_scan:
            case, part = (*case[:-1], ""), case[-1]
        elif part in MASKS and "mask" not in cases[case]:
            part = "mask"
        files = cases[case]
        files[part if part and part not in files else f"{part or 'scan'}_{len(files)}"] = path
    for files in cases.values():
        leader = next(iter(files.values()))
        if len(files) > 1 and sum(not found[path].is_mask for path in files.values()) == 1:
            yield leader, {name: path for name, path in files.items() if path != leader}
        elif len(files) > 1 or found[leader].is_mask:
            yield leader, files


def _named(stem: str, has_channels: bool, recurring: Collection[str]) -> _Named:
    *folders, name = stem.split("/")
    part = [folder.lower() for folder in folders if folder.lower() in _PARTS]
    if has_channels and (channel := _CHANNEL.search(name)):
        name, part = name[: channel.start()], [*part, f"channel_{int(channel[1])}"]
    words = _WORD.findall(name)
    is_mask = not MASKS.isdisjoint([*part, *map(str.lower, words)])
    if (own := _own_name(stem)) in recurring:
        part, words = [own], []
    part += [word.lower() for word in words if word.lower() in _PARTS]
    rest = "_".join(word for word in words if word.lower() not in _PARTS)
    case = (*(folder for folder in folders if folder.lower() not in _PARTS), rest)
    return _Named(case, part[-1] if part else "", is_mask)


def _own_name(stem: str) -> str:
    """A file's name without that of its folder."""
    folder, name = posixpath.split(stem)
    return "_".join(_WORD.findall(name.removeprefix(posixpath.basename(folder)))).lower()


def _recurring(stems: Collection[str]) -> set[str]:
    """Names without a number that many folders have, as case_7/ has its perfusion.nii."""
    folders = len({*map(posixpath.dirname, stems)})
    counts = Counter(map(_own_name, stems))
    common = (name for name, count in counts.items() if count >= max(_MANY_CASES, folders / 4))
    return {name for name in common if not re.search(r"(^|_)\d+($|_)|\d\d|[a-z]{3}\d", name)}
