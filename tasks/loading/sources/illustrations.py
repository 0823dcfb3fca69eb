"""Files that show or annotate the data, and are not the data: figures, previews and masks."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from ..containers.files import DataFile
from ..formats import IMAGE, MESH, TEXT, Format
from .mates import Mates, is_named_points
from .quantities import ANNOTATIONS

# Fewer images than this, beside other data, illustrate the card.
_FIGURES = 16
_PREVIEW = re.compile(r"(^|/)(preview|thumb(nail)?)s?/|[_.-](preview|thumb(nail)?)\.")
# Eight lines that start with three decimals are neither boxes nor a camera's pose.
_POINT_LINES = re.compile(rb"(?m)(?>^[ \t]*(?:-?\d*\.\d[\deE+-]*[ \t,;\r]*){3}.*\n){8}")
_HEAD_BYTES = 2048
_MASK_FOLDER = re.compile(
    r"(?i)(?<![a-z])(masks|labels|annotations|ground_?truth|segmentation\w*|seg)(?![a-z])"
    r"|(^|/)gt(fine|coarse)?(/|$)"
)
_MAY_BE_A_TWIN = re.compile(r"POSCAR|[-_.][A-Za-z]+\.\w+$")
_PICTURE_FOLDERS = {"images", "image", "imgs", "img", "jpegimages", "rgb"}


def illustrations(
    data: Mapping[str, Format], mates: Mates, files: Mapping[str, DataFile]
) -> list[str]:
    """The pictures that are only there to show the other files."""
    pictures = [path for path, known in data.items() if known is IMAGE]
    texts = [path for path, known in data.items() if known is TEXT]
    others = {path: known for path, known in data.items() if known not in (IMAGE, TEXT)}
    if not pictures or not (others or len(texts) >= _FIGURES // 2):
        return []
    if others and len(pictures) < _FIGURES and not any(map(mates.get, pictures)):
        return pictures
    # Nobody keeps a file of molecules beside photographs, but some keep a mesh.
    if any(known.holds == "shapes" and known.access != "single" for known in others.values()):
        return pictures
    shapes = [p for p, known in others.items() if known.holds == "shapes" or is_named_points(p)]
    if len(texts) >= _FIGURES // 2:
        head = files[texts[len(texts) // 2]].read(0, _HEAD_BYTES)
        shapes += texts if _POINT_LINES.search(head) or is_named_points(texts[-1]) else []
    if 2 * sum(map(_names_one_of(shapes), pictures)) > len(pictures):
        return pictures
    return [path for path in pictures if _PREVIEW.search(path.lower())]


def _names_one_of(shapes: list[str]) -> Callable[[str], bool]:
    """A test of whether a path has a shape's own name: that of its file, or of its folder."""
    folders = Counter(part for path in shapes for part in {*path.split("/")[:-1]})
    own = {posixpath.basename(path).partition(".")[0] for path in shapes}
    own |= {folder for folder, count in folders.items() if count == 1 < len(shapes)}

    def names_one(path: str) -> bool:
        *above, name = path.split("/")
        starts = (name[: mark.start()] for mark in re.finditer(r"[_.-]", name))
        return not own.isdisjoint([*above, *starts])

    return names_one


def twins(paths: Collection[str], form: Format) -> set[str]:
    """The masks, the copies of a mesh in other formats, and each POSCAR that has a CONTCAR."""
    masked = _mask_folders(Counter(path.rpartition("/")[0] for path in paths))
    found = {path for path in paths if path.rpartition("/")[0] in masked} if masked else set()
    suspects = paths if form is MESH else list(filter(_MAY_BE_A_TWIN.search, paths))
    first = {posixpath.splitext(p)[0]: p for p in sorted(paths if suspects else (), reverse=True)}

    def is_twin(path: str) -> bool:
        stem = posixpath.splitext(path)[0]
        start, _, last = stem.replace("-", "_").replace(".", "_").rpartition("_")
        return (
            (last.lower() in ANNOTATIONS and stem[: len(start)] in first)
            or ("POSCAR" in stem and stem.replace("POSCAR", "CONTCAR") in first)
            or (form is MESH and first[stem] != path)
        )

    return found.union(filter(is_twin, suspects))


def _mask_folders(counts: Counter[str]) -> set[str]:
    def parents_of(wanted: Collection[str], folder: str) -> set[str]:
        parts = folder.lower().split("/")
        return {"/".join(parts[:depth]) for depth, part in enumerate(parts) if part in wanted}

    # A class may be called "mask", so that name counts only beside images/.
    homes = set().union(*(parents_of(_PICTURE_FOLDERS, folder) for folder in counts))
    found = {f for f in counts if _MASK_FOLDER.search(f) or homes & parents_of(ANNOTATIONS, f)}
    # Masks come one to a picture, while one class of many has far fewer.
    return found if 4 * sum(map(counts.__getitem__, found)) >= counts.total() else set()
