"""The list of a source's files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from ....symmetry.errors import InputError
from ...runtime.errors import HubUnavailableError
from ..files import DataFile, HubFile, LocalFile
from .address import Address

# The Hub may cut the list of files in its description of a repository that has this many.
_MANY_FILES = 50_000


@dataclass(frozen=True)
class Listing:
    """Every file of a source, by path, in order. `scratch` lasts as long as the listing."""

    source: str
    location: Literal["hub", "folder", "file"]
    revision: str | None
    files: dict[str, DataFile]
    scratch: Path


@contextmanager
def list_files(address: Address) -> Iterator[Listing]:
    with TemporaryDirectory(prefix="symaudit-") as folder:
        if address.location == "hub":
            yield _list_hub(address, Path(folder))
            return
        if address.revision is not None:
            raise InputError(f"--revision is for Hub datasets; {address.source} is on disk.")
        files = {file.path: file for file in _list_disk(Path(address.source))}
        yield Listing(
            address.source, address.location, None, dict(sorted(files.items())), Path(folder)
        )


def _list_disk(source: Path) -> Iterator[DataFile]:
    if not source.is_dir():
        if not source.is_file():
            raise InputError(f"{source} is not a regular file or a folder.")
        yield LocalFile(source.name, source.stat().st_size, source.parent)
        return

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}.")

    visited: set[Path] = set()
    for folder, subfolders, _ in os.walk(source, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        inner = "".join(f"{part}/" for part in Path(folder).relative_to(source).parts)
        for entry in os.scandir(folder):
            if entry.is_file():
                yield LocalFile(inner + entry.name, entry.stat().st_size, source)


def _list_hub(address: Address, scratch: Path) -> Listing:
    from huggingface_hub import HfApi, RepoFile
    from huggingface_hub.errors import RepositoryNotFoundError

    from ...runtime import hub

    api, name = HfApi(), address.source
    try:
        info = hub.call(
            lambda: api.dataset_info(name, revision=address.revision, files_metadata=True), name
        )
    except InputError as error:
        if type(error.__cause__) is RepositoryNotFoundError and (hint := _nearby_dataset(name)):
            raise InputError(f"{error} Did you mean {hint!r}?") from error
        raise
    sha = str(info.sha)
    found = [(s.rfilename, s.size or 0, s.lfs, s.blob_id) for s in info.siblings or ()]
    if len(found) >= _MANY_FILES:
        tree = hub.call(
            lambda: list(
                api.list_repo_tree(info.id, recursive=True, revision=sha, repo_type="dataset")
            ),
            name,
        )
        found = [(f.path, f.size, f.lfs, f.blob_id) for f in tree if isinstance(f, RepoFile)]
    files: dict[str, DataFile] = {
        path: HubFile(path, size, info.id, sha, lfs.sha256 if lfs else str(blob), scratch)
        for path, size, lfs, blob in sorted(found, key=lambda entry: entry[0])
    }
    return Listing(info.id, "hub", sha, files, scratch)


def _nearby_dataset(repo_id: str) -> str | None:
    from huggingface_hub import HfApi

    from ...runtime import hub

    owner, _, name = repo_id.partition("/")
    with suppress(InputError, HubUnavailableError), hub.one_line_errors():
        for query in ({"author": owner}, {"search": name}):
            known = [info.id for info in HfApi().list_datasets(limit=500, **query)]  # type: ignore[arg-type]
            if nearest := get_close_matches(repo_id, known, 1, 0.8):
                return nearest[0]
    return None
