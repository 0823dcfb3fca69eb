"""Files that an audit leaves aside, but that belong to a row: its mask, its caption, its boxes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection

from ...symmetry.errors import InputError
from ..loading.errors import listed
from ..loading.formats import format_of, suffix_of
from ..loading.formats.piece import Piece
from ..loading.records import Record, names
from ..loading.sources.illustrations import twins
from ..loading.sources.quantities import ANNOTATIONS, bare
from ..loading.sources.split_files import is_visible
from ..loading.tables.opening import OpenSplit

# A few files may share a name by chance.
_LEAST_SHARE = 0.25
# Boxes and points in a text file have at least this many numbers, and more of them than words.
_FEWEST_NUMBERS = 2
_TEXTS_READ = 64


class Partners:
    """Masks and captions become columns. Any other partner is refused, unless it is `dropped`."""

    def __init__(self, opened: OpenSplit, dropped: Collection[str]) -> None:
        self._opened = opened
        self._masks: dict[str, dict[str, str]] = {}
        self._captions: dict[str, dict[str, str]] = {}
        self.dropped: set[str] = set()
        self._left_out: set[str] = set()
        for name, files in _by_name(opened).items():
            example = next(iter(files.values()))
            if name in dropped:
                self.dropped.add(name)
                self._left_out.update(files.values())
            elif format_of(example) is opened.files.format:
                self._masks[name] = files
            elif suffix_of(example) == "txt" and self._are_captions([*files.values()]):
                self._captions[name] = files
            else:
                raise InputError(
                    f"Files like {listed([example])} go with the rows and may hold boxes or "
                    "points, which cannot be turned; to make the copy without them, give "
                    f"--drop {listed([name])}."
                )

    def columns(self, path: str, taken: Collection[str]) -> Record:
        found: Record = {name: files.get(path) for name, files in self._masks.items()}
        for name, files in self._captions.items():
            found[name] = self._text(files[path]) if path in files else None
        return {f"{name}_file" if name in taken else name: value for name, value in found.items()}

    def paths(self) -> set[str]:
        """Those that are accounted for."""
        kept = (self._masks | self._captions).values()
        return self._left_out.union(*(files.values() for files in kept))

    def _text(self, path: str) -> str:
        return Piece(self._opened.around.files[path], self._opened.around).text()

    def _are_captions(self, paths: list[str]) -> bool:
        for text in map(self._text, paths[:: len(paths) // _TEXTS_READ + 1]):
            numbers = len(re.findall(r"\d+(?:\.\d+)?", text))
            if numbers >= max(_FEWEST_NUMBERS, len(re.findall(r"[^\W\d]{2,}", text))):
                return False
        return True


def _by_name(opened: OpenSplit) -> dict[str, dict[str, str]]:
    """For each sort of partner, that of each row's file."""
    files, known = opened.files, opened.around.files
    if files.format.holds != "pictures":
        return {}
    others = sorted(set(filter(is_visible, known)) - files.all_read())
    alike = [path for path in (*files.paths, *others) if format_of(path) is files.format]
    masks, by_stem = twins(alike, files.format), defaultdict(list)
    for path in others:
        form = format_of(path)
        if path in masks or (form is not files.format and not (form and form.holds == "files")):
            stem = posixpath.basename(bare(path))
            start, _, last = re.sub("[-.]", "_", stem).rpartition("_")
            by_stem[stem[: len(start)] if last.lower() in ANNOTATIONS else stem].append(path)
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path in files.paths:
        folders, split = path.split("/")[:-1], names.split_in(posixpath.dirname(path))
        # Numbers start anew in each split and class, so the nearest namesake is meant.
        namesakes = by_stem.get(posixpath.basename(bare(path)), ())
        for other in sorted(namesakes, key=lambda other: len({*folders} & {*other.split("/")})):
            if not split or names.split_in(posixpath.dirname(other)) in (split, None):
                own = [part for part in other.split("/")[:-1] if part not in folders]
                name = "mask" if other in masks else [*own, suffix_of(other)][0]
                found[name][path] = other
    return {
        name: each for name, each in found.items() if len(each) >= _LEAST_SHARE * len(files.paths)
    }
