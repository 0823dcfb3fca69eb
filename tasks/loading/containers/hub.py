"""The files of a dataset on the Hub, at one commit."""

from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from ....symmetry.errors import InputError
from ...runtime.errors import HubUnavailableError
from .files import DataFile

# The Hub may cut the list of files in its description of a repository that has this many.
_MANY_FILES = 50_000


@dataclass(frozen=True)
class HubFile(DataFile):
    """Downloads go to a scratch folder, not to the Hub's cache, which a schedule would fill up."""

    repo_id: str
    revision: str
    content_id: str
    remote = True

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        from huggingface_hub import constants, get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

        from ...runtime import hub

        end = self.size if stop is None else min(stop, self.size)
        url = hf_hub_url(self.repo_id, self.path, repo_type="dataset", revision=self.revision)

        def get() -> bytes:
            headers = {**build_hf_headers(), "Range": f"bytes={start}-{end - 1}"}
            reply = get_session().get(
                url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
            )
            hf_raise_for_status(reply)
            return reply.content if reply.status_code == 206 else reply.content[start:end]

        return hub.call(get, self.repo_id) if start < end else b""


def list_repo(name: str, revision: str | None, scratch: Path) -> tuple[str, str, list[DataFile]]:
    """The dataset's id as the Hub spells it, the commit, and the files."""
    from huggingface_hub import HfApi, RepoFile
    from huggingface_hub.errors import RepositoryNotFoundError

    from ...runtime import hub

    api = HfApi()
    try:
        info = hub.call(
            lambda: api.dataset_info(name, revision=revision, files_metadata=True), name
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
    files: list[DataFile] = [
        HubFile(path, size, scratch, info.id, sha, lfs.sha256 if lfs else str(blob))
        for path, size, lfs, blob in found
    ]
    return info.id, sha, files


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
