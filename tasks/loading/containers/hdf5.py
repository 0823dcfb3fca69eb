"""The groups of an HDF5 file, and the arrays in each. Nothing outside the file is opened."""

import posixpath
from collections import defaultdict
from typing import Any, NamedTuple

# Links give an array one name for each split and view. Far more names than that are a trap.
_MOST_NAMES_PER_LINK = 20


class StoredArray(NamedTuple):
    path: str
    shape: tuple[int, ...] | None


def list_groups(file: Any) -> dict[str, dict[str, StoredArray]]:
    """By every path that leads to a group, links included."""
    import h5py

    links: list[tuple[bytes, int, int]] = []
    file.id.links.visit(lambda name, link: links.append((name, link.type, link.u)), info=True)
    first: dict[int, str] = {}
    arrays: dict[str, StoredArray] = {}
    children: dict[str, dict[str, str]] = defaultdict(dict)
    for name, kind, address in links:
        group, _, last = (path := name.decode()).rpartition("/")
        if kind == h5py.h5l.TYPE_SOFT:
            target = posixpath.join("/", group, file.id.links.get_val(name).decode())
            children[group][last] = posixpath.normpath(target).strip("/")
        elif kind == h5py.h5l.TYPE_HARD:
            children[group][last] = first.setdefault(address, path)
            item = file[path]
            if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
                arrays[path] = StoredArray(path, item.shape)

    groups: dict[str, dict[str, StoredArray]] = {}
    pending: list[tuple[str, tuple[str, ...]]] = [("", ("",))]
    steps = 0
    while pending:
        shown, trail = pending.pop()
        inside = children[trail[-1]].items()
        if (steps := steps + len(inside)) > _MOST_NAMES_PER_LINK * len(links):
            raise ValueError("its links lead to the same groups over and over")
        if held := {last: arrays[target] for last, target in inside if target in arrays}:
            groups[shown] = held
        pending += [
            (posixpath.join(shown, last), (*trail, target))
            for last, target in reversed(inside)
            if target in children and target not in trail
        ]
    return groups
