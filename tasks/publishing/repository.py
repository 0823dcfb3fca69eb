"""A dataset on the Hub: reading one commit, and writing one that fails if it is stale."""

from collections.abc import Sequence
from functools import cache
from json import JSONDecodeError

import httpx2
from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, RemoteEntryNotFoundError

from ...symmetry.errors import InputError, SetupError
from ..card import read_entries
from ..runtime import hub
from .changes import CARD, Changes, Edit, FileReader
from .freshness import require_same_data
from .outcome import ConcurrentEditError, Published
from .proposed import changes_for

MAIN = "main"


class Repository:
    """Nothing here retries: a failed write may have landed, so its caller must read again."""

    def __init__(self, repo_id: str) -> None:
        self.id = repo_id
        self.api = HfApi()
        self.url = f"{self.api.endpoint}/datasets/{repo_id}"
        self.files_url = f"{self.url}/resolve/{MAIN}/"

    def head(self, branch: str = MAIN) -> str:
        return str(self.api.dataset_info(self.id, revision=branch, expand=["sha"]).sha)

    def has_on_main(self, commit: str) -> bool:
        pages = hub.pages(f"{self.api.endpoint}/api/datasets/{self.id}/commits/{MAIN}", {})
        return any(each["id"] == commit for page in pages for each in page.json())

    def reader(self, revision: str) -> FileReader:
        # Not hf_hub_download: when the Hub is down it answers from its cache, however old.
        @cache
        def read(path: str) -> bytes | None:
            url = hf_hub_url(self.id, path, repo_type="dataset", revision=revision)
            try:
                return hub.request("GET", url).content
            except RemoteEntryNotFoundError:
                return None

        return read

    def commit(
        self,
        changes: Changes,
        summary: str,
        *,
        parent: str,
        branch: str = MAIN,
        pull_request: str | None = None,
    ) -> CommitInfo:
        """Commit on top of `parent`. `pull_request` is the description of one to open."""
        _require_utf8(changes.get(CARD))
        operations = [
            CommitOperationDelete(path) if content is None else CommitOperationAdd(path, content)
            for path, content in changes.items()
        ]
        try:
            return self.api.create_commit(
                self.id,
                operations,
                repo_type="dataset",
                revision=branch,
                parent_commit=parent,
                commit_message=summary,
                commit_description=pull_request,
                create_pr=pull_request is not None,
            )
        except HfHubHTTPError as error:
            if error.response.status_code in (409, 412):
                raise ConcurrentEditError(f"{self.id} keeps changing; publish later.") from error
            if error.response.status_code == 403:
                raise self.forbidden(
                    error, direct=pull_request is None and branch == MAIN
                ) from error
            raise
        except JSONDecodeError as error:
            # The client parses some replies before it looks at their status.
            raise httpx2.RemoteProtocolError("The reply is not JSON.") from error
        except ValueError as error:
            if not isinstance(error.__cause__, HfHubHTTPError):
                raise
            cause = " ".join(str(error).split())
            raise InputError(f"The owner must mend the card of {self.id} first. {cause}") from error

    def check(self, mode: str) -> None:
        """Refuse a token without the rights, or a card that cannot be edited. Writes nothing."""
        card = self.reader(MAIN)(CARD) or b""
        read_entries(card)
        _require_utf8(card)
        self.ignored([], mode)

    def ignored(self, paths: Sequence[str], mode: str) -> bool:
        """Whether the .gitignore has the Hub drop one of these files from a commit, in silence.

        This is the first step of every commit, so it checks the token's rights too.
        """
        files = [{"path": path, "size": 1, "sample": "Cg=="} for path in (CARD, *paths)]
        try:
            reply = hub.request(
                "POST",
                f"{self.api.endpoint}/api/datasets/{self.id}/preupload/{MAIN}",
                json={"files": files},
                params={"create_pr": 1} if mode == "pr" else {},
            )
        except HfHubHTTPError as error:
            if error.response.status_code == 403:
                raise self.forbidden(error, direct=mode != "pr") from error
            raise
        ignored = {file["path"] for file in reply.json()["files"] if file.get("shouldIgnore")}
        if CARD in ignored:
            raise InputError(f"The .gitignore of {self.id} ignores {CARD}; its owner must mend it.")
        return bool(ignored)

    def forbidden(self, error: HfHubHTTPError, *, direct: bool = False) -> InputError:
        if "disabled" in (error.server_message or ""):
            return InputError(
                f"The owner of {self.id} has turned pull requests off; send them the card.md that "
                "--out writes, or publish by commit if it is yours."
            )
        if direct:
            return SetupError(
                f"The token may not commit to {self.id}; publish a pull request (pr) instead, "
                "or set HF_TOKEN to a write token of its owner."
            )
        return SetupError(
            f"The token may not make pull requests on {self.id}; set HF_TOKEN to a write token."
        )


def commit(repository: Repository, edit: Edit) -> Published:
    """Commit to the main branch."""
    sent = False

    def attempt() -> None:
        nonlocal sent
        head = repository.head()
        if not edit.remove:
            require_same_data(edit.datasets, head)
        if changes := changes_for(edit, repository.reader(head)):
            sent = True
            repository.commit(changes, commit_summary(edit), parent=head)

    hub.call(attempt, repository.id)
    return Published.direct(f"the card of {repository.url}", changed=sent, removal=edit.remove)


def commit_summary(edit: Edit) -> str:
    count = len(edit.reports)
    what = f"{count} symmetry bias results" if count > 1 else "a symmetry bias result"
    return f"{'Remove' if edit.remove else 'Update'} {what} (symaudit)"


def _require_utf8(card: bytes | None) -> None:
    try:
        (card or b"").decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"README.md is not UTF-8 (line {line}) and the Hub's client uploads no other card; "
            "its owner must save it as UTF-8 first."
        ) from error
