"""What a card's YAML header declares, as `load_dataset` reads it: configs, files and features.

`datasets` itself would take a second to import, follow a pattern out of the dataset, and expand any
alias.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from ....symmetry.errors import InputError
from ..containers.files import DataFile
from ..errors import brief
from ..records import Column
from .listing import Listing

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\r?\n---", re.DOTALL)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Room for thousands of configs, each with its features.
_MOST_BYTES, _MOST_VALUES, _MOST_DEPTH = 16 << 20, 1_000_000, 100


def read_header(listing: Listing) -> dict[str, Any]:
    def text_of(name: str) -> str:
        file = listing.files.get(name) if listing.location != "file" else None
        if file and file.remote:
            return _remote_text(replace(file, location=Path()))
        return _text(file) if file else ""

    block = _FRONT_MATTER.match(text_of("README.md"))
    header = _parse(block[1] if block else "", f"The YAML header of README.md in {listing.source}")
    return header | _parse(text_of(".huggingface.yaml"), f".huggingface.yaml in {listing.source}")


def read_configs(listing: Listing) -> dict[str, dict[str, Any]]:
    """Each entry, with the `features` of its `dataset_info`. An implied one has no config_name."""
    header = read_header(listing)
    entries = header.get("configs") or []
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and "config_name" in entry for entry in entries
    ):
        raise InputError("`configs` in README.md must be a list, with a config_name in each entry.")
    infos = [info for info in _as_list(header.get("dataset_info")) if isinstance(info, dict)]
    features = {str(info.get("config_name", "default")): info.get("features") for info in infos}
    named = {str(entry["config_name"]): entry for entry in entries}
    named = named or {"default": {"features": next(iter(features.values()), None)}}
    return {name: {"features": features.get(name)} | entry for name, entry in named.items()}


def _text(file: DataFile) -> str:
    return file.read(0, _MOST_BYTES).decode("utf-8-sig", "replace")


# A commit never changes, and each step of an audit needs the card.
_remote_text = lru_cache(maxsize=4)(_text)


def declared_splits(config: str, data_files: Any) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = {}
    for item in _as_list(data_files):
        entry = item if isinstance(item, dict) else {"split": "train", "path": item}
        patterns = _as_list(entry.get("path"))
        if "split" not in entry or not all(isinstance(pattern, str) for pattern in patterns):
            raise InputError(
                f"The data_files of config {config!r} in README.md need a split and a path each."
            )
        splits.setdefault(str(entry["split"]), []).extend(patterns)
    return splits or {"train": []}


def declared_columns(features: Any, prefix: str = "") -> Iterator[tuple[str, Column]]:
    """The columns that are classes or images, which their values alone do not show."""
    for feature in (each for each in _as_list(features) if isinstance(each, dict)):
        name, dtype = f"{prefix}{feature.get('name')}", feature.get("dtype")
        yield from declared_columns(feature.get("struct"), f"{name}.")
        if dtype == "image" or (isinstance(dtype, dict) and "image" in dtype):
            yield name, Column("image")
        elif isinstance(dtype, dict) and isinstance(label := dtype.get("class_label"), dict):
            names = label.get("names") or ()
            if isinstance(names, dict):
                names = [names[key] for key in sorted(names, key=lambda key: str(key).zfill(9))]
            yield name, Column("number", tuple(map(str, _as_list(names or []))))


def matching(patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Folder by folder, since one regular expression with many stars can take for ever.

    A hidden file or folder matches only where the pattern spells its start.
    """
    # "**.csv" is an old spelling of "**/*.csv" that cards still hold.
    globs = {re.sub(r"\*\*(?=[^/*])", "**/*", posixpath.normpath(p)) for p in patterns}
    wild = [(re.split(r"[*?[]", g)[0], g.split("/")) for g in globs if re.search(r"[*?[]", g)]
    return [
        path
        for path in paths
        if path in globs
        or any(path.startswith(start) and _fits(parts, path.split("/")) for start, parts in wild)
    ]


def _fits(pattern: list[str], parts: list[str]) -> bool:
    hidden = [part.startswith((".", "__")) for part in parts[:-1]] + [parts[-1][0] == "."]
    reached = {0}
    for glob in pattern:
        if glob == "**":
            ends = range(min(reached, default=len(parts) + 1), len(parts) + 1)
            for end in ends[:-1]:
                reached |= {end + 1} if end in reached and not hidden[end] else set()
            continue
        allowed = (i for i in reached if i < len(parts) and (not hidden[i] or glob[0] in "._"))
        reached = {i + 1 for i in allowed if fnmatchcase(parts[i], glob)}
    return len(parts) in reached


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _parse(text: str, what: str) -> dict[str, Any]:
    try:
        _check_size(text)
        header = yaml.load(text, _LOADER)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{what} is not valid ({brief(error)}); mend it.") from error
    return header if isinstance(header, dict) else {}


def _check_size(text: str) -> None:
    """Count the values as they would be with every alias spelled out."""
    count, sizes, opened = 0, dict[str | None, int](), []
    for event in yaml.parse(text, _LOADER):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.ScalarEvent):  # a long text counts as many values
            sizes[event.anchor] = 1 + len(event.value) // 16
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        if count > _MOST_VALUES or len(opened) > _MOST_DEPTH:
            raise ValueError("it is nested too deeply, or its aliases repeat too much")
