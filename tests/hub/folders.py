"""The folders under the root, as repositories that follow what is on disk."""

import re
import time
from pathlib import Path

from .accounts import OWNER
from .blobs import Blob, stamp_of
from .repos import Files, Repo, diff
from .wire import HubError


class FolderRepos:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._repos: dict[str, Repo] = {}
        self._at_start = set(self.ids())

    def ids(self) -> list[str]:
        ids = (p.relative_to(self.root).as_posix() for p in self.root.glob("*/*") if p.is_dir())
        return sorted(repo_id for repo_id in ids if "/." not in f"/{repo_id}")

    def get(self, repo_id: str) -> Repo:
        """The repository, after committing whatever changed in its folder since the last look."""
        folder = self.root / repo_id
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo_id) or not folder.is_dir():
            raise HubError(404, "Repository not found", "RepoNotFound")
        repo = self._repos.setdefault(repo_id, Repo(repo_id, time.time()))
        files: Files = {}
        for path in folder.rglob("*"):
            name = path.relative_to(folder).as_posix()
            if path.is_file() and not name.startswith((".git/", ".cache/")):
                known = repo.on_disk.get(name)
                files[name] = (
                    known if known and known.stamp == stamp_of(path) else Blob.from_disk(path)
                )
        changes, repo.on_disk = diff(repo.on_disk, files), files
        if not repo.refs:
            if repo_id in self._at_start:  # so that a test can date a dataset with os.utime
                repo.created = folder.stat().st_mtime
            repo.commit("main", changes, "Initial commit", OWNER, repo.created)
        elif changes:
            repo.commit("main", changes, "Update from disk", OWNER)
        return repo
