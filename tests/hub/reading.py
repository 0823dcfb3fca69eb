"""Reading a dataset's files and history."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from .accounts import OWNER, user_of
from .blobs import git_oid
from .paging import page
from .repos import Commit
from .wire import HubError, Json, Reply, Request, iso_time, json_reply

if TYPE_CHECKING:
    from .stub import HubStub


def tree(hub: HubStub, request: Request, repo_id: str, revision: str, folder: str) -> Reply:
    entries = _entries(hub.repos.get(repo_id).at(revision))
    folder = folder.strip("/")
    if folder and entries.get(folder, {}).get("type") != "directory":
        raise HubError(404, f"{folder} does not exist on {revision}", "EntryNotFound")
    prefix, deep = f"{folder}/" if folder else "", request.flag("recursive")
    inside = [path for path in entries if path.startswith(prefix)]
    return page(hub, request, [entries[p] for p in inside if deep or "/" not in p[len(prefix) :]])


def paths_info(hub: HubStub, request: Request, repo_id: str, revision: str) -> Reply:
    entries = _entries(hub.repos.get(repo_id).at(revision))
    is_json = "json" in request.headers.get("content-type", "")
    form = json.loads(request.body) if is_json else parse_qs(request.body.decode())
    return json_reply([entries[path] for path in form.get("paths", []) if path in entries])


def history(hub: HubStub, request: Request, repo_id: str, revision: str) -> Reply:
    commit: Commit | None = hub.repos.get(repo_id).at(revision)
    items: list[Json] = []
    while commit:
        item = {
            "id": commit.sha,
            "title": commit.title,
            "message": "",
            "date": iso_time(commit.date),
        }
        items.append({**item, "authors": [{"user": commit.author}]})
        commit = commit.parent
    return page(hub, request, items)


def resolve(hub: HubStub, request: Request, repo_id: str, revision: str, path: str) -> Reply:
    commit = hub.repos.get(repo_id).at(revision)
    if repo_id in hub.gated and user_of(request) != OWNER and path != "README.md":
        raise HubError(403 if user_of(request) else 401, "This dataset is gated", "GatedRepo")
    blob = commit.files.get(path)
    if blob is None:
        raise HubError(404, "Entry not found", "EntryNotFound", X_Repo_Commit=commit.sha)
    headers = {"X-Repo-Commit": commit.sha, "ETag": f'"{blob.oid}"', "Accept-Ranges": "bytes"}
    if blob.sha256:
        headers |= {"X-Linked-Etag": f'"{blob.sha256}"', "X-Linked-Size": str(blob.size)}
    status, start, stop = 200, 0, blob.size
    if span := re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("range", "")):
        first, last = span.groups()
        start = int(first) if first else max(0, blob.size - int(last))
        stop = min(blob.size, int(last) + 1) if first and last else blob.size
        if start >= stop:
            raise HubError(416, "Range not satisfiable", Content_Range=f"bytes */{blob.size}")
        status, headers["Content-Range"] = 206, f"bytes {start}-{stop - 1}/{blob.size}"
    headers["Content-Length"] = str(stop - start)
    return Reply(status, b"" if request.method == "HEAD" else blob.read(start, stop), headers)


def _entries(commit: Commit) -> dict[str, Json]:
    files: dict[str, Json] = {}
    children: dict[str, list[str]] = {}
    for path, blob in commit.files.items():
        files[path] = {"type": "file", "oid": blob.oid, "size": blob.size, **blob.lfs("oid")}
        for slash in re.finditer("/", path):
            children.setdefault(path[: slash.start()], []).append(path + blob.oid)
    folders: dict[str, Json] = {
        path: {"type": "directory", "oid": git_oid("".join(inside).encode()), "size": 0}
        for path, inside in children.items()
    }
    return {path: {**entry, "path": path} for path, entry in (folders | files).items()}
