"""What an audited split is called in messages, MLflow and folder names."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Protocol

from ..runtime.names import inline

_MOST_IN_A_NAME = 20
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")


class Audited(Protocol):
    """A target, a report's dataset, or what MLflow holds of one."""

    @property
    def source(self) -> str: ...
    @property
    def location(self) -> str: ...
    @property
    def config(self) -> str | None: ...
    @property
    def split(self) -> str | None: ...


def title(audited: Audited) -> str:
    """Such as `owner/rmd17 aspirin`. The usual config and split go without saying."""
    details = [part for part in (audited.config, audited.split) if part not in _USUAL]
    return inline(" ".join([dataset_name(audited), *map(str, details)]))


def dataset_name(audited: Audited) -> str:
    """Its id on the Hub, or the last part of its path."""
    # The path may be one of another machine, which logs to the same MLflow.
    path = PureWindowsPath if _WINDOWS_PATH.match(audited.source) else PurePosixPath
    return inline(audited.source if audited.location == "hub" else path(audited.source).name)


def address_of(audited: Audited) -> str:
    """A URL for the Hub, so that a local clone named like the dataset cannot answer for it."""
    return f"hf://datasets/{audited.source}" if audited.location == "hub" else audited.source


def is_path(source: str) -> bool:
    return source.startswith("/") or bool(_WINDOWS_PATH.match(source))


def named(datasets: Iterable[str]) -> str:
    """For the name of a flow run, which is all that Prefect's search sees."""
    shown = list(dict.fromkeys(datasets))
    more = f" and {len(shown) - _MOST_IN_A_NAME:,} more" * (len(shown) > _MOST_IN_A_NAME)
    return ", ".join(shown[:_MOST_IN_A_NAME]) + more


def folder_names(targets: Sequence[Audited]) -> list[str]:
    """A safe name for each target, distinct even where letter case does not count."""
    names: dict[str, str] = {}
    for target in targets:
        # A folder called data.parquet would be taken for data.
        words = title(target)
        if target.location == "file":
            words = words.replace(dataset_name(target), Path(target.source).stem, 1)
        name = stem = re.sub(r"\W+", "-", words)[:60].strip("-") or "dataset"
        count = 1
        while name.lower() in names:
            count += 1
            name = f"{stem}-{count}"
        names[name.lower()] = name
    return list(names.values())


_USUAL = (None, "default", "train")
