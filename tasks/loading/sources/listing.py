"""The list of a source's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ....symmetry.errors import InputError
from ...runtime.claims import scratch_folder
from ...runtime.names import as_path
from ..containers.files import DataFile
from ..containers.folder import list_folder
from ..containers.hub import list_repo
from ..errors import listed
from ..target import Location
from .address import Address


@dataclass(frozen=True)
class Listing:
    """Every file of a source, by path, in order. `scratch` lasts as long as the listing."""

    source: str
    location: Location
    revision: str | None
    files: dict[str, DataFile]
    scratch: Path
    links: list[str]

    def about_links(self) -> str:
        return (
            f"Links that lead out of the folder are not followed ({listed(self.links, 5)}); "
            "copy their files in, or audit the folder that they lead to."
        )


@contextmanager
def list_files(address: Address) -> Iterator[Listing]:
    with scratch_folder() as scratch:
        source, revision, links = address.source, None, list[str]()
        if address.location == "hub":
            source, revision, files = list_repo(source, address.revision, scratch)
        elif address.revision is not None:
            raise InputError(f"--revision is for Hub datasets; {source} is on disk.")
        else:
            files, links = list_folder(as_path(source), scratch)
        by_path = {file.path: file for file in sorted(files, key=lambda file: file.path)}
        yield Listing(source, address.location, revision, by_path, scratch, links)
