"""Publishing as a pull request: at most one of ours is open, and it holds all that we propose."""

from contextlib import suppress

from huggingface_hub.errors import RevisionNotFoundError

from ...symmetry.errors import InputError
from ..card import Entry, Key, read_entries, write_entries
from ..runtime import hub
from . import discussions
from .changes import CARD, Changes, Edit, FileReader, differing
from .discussions import PullRequest
from .freshness import require_same_data
from .outcome import ConcurrentEditError, Outcome, Published
from .repository import Repository


class Proposal:
    """Reads the Hub and takes one step towards the edit, until no step is left.

    Since every step starts from a fresh read, a lost reply, a killed process and a second
    publisher are all one case: the step is either found done or done again.
    """

    def __init__(self, repository: Repository, edit: Edit, *, unattended: bool) -> None:
        self._repository, self._edit, self._unattended = repository, edit, unattended
        self._user = ""
        self._known_at_start: set[int] | None = None
        self._done: Outcome = "unchanged"

    def advance(self) -> Published | None:
        """Take one step. The result, once there was none to take."""
        self._user = self._user or hub.call(self._repository.api.whoami)["name"]
        return hub.call(self._step, self._repository.id)

    def _step(self) -> Published | None:
        pulls = discussions.ours(self._repository, self._user)
        if self._known_at_start is None:
            self._known_at_start = {pull.number for pull in pulls}
        # Read after the listing: a pull request that is merged in between is then on this commit.
        head = self._repository.head()
        if not self._edit.remove and self._done == "unchanged":
            require_same_data(self._edit.report.dataset, head)
        if not (open_pulls := [pull for pull in pulls if pull.is_open]):
            return self._open(head, [pull for pull in pulls if not pull.was_withdrawn])
        oldest, *later = open_pulls
        # The Hub cannot make opening conditional, so two machines may both open one.
        for pull in later:
            if pull.number not in self._known_at_start:
                self._done = "updated" if self._done == "opened" else self._done
                discussions.withdraw(self._repository, pull, f"#{oldest.number} came first.")
        try:
            return self._update(head, oldest)
        except InputError as error:
            if discussions.fetch(self._repository, oldest.number).is_open:
                raise
            raise ConcurrentEditError(f"{oldest.url} was just closed; publish again.") from error

    def _open(self, head: str, earlier: list[PullRequest]) -> Published | None:
        repository, edit = self._repository, self._edit
        if not (changes := edit.changes(repository.reader(head))):
            if self._done == "withdrawn":
                return Published(
                    "withdrawn", "Closed our pull request: it had nothing left to add."
                )
            card = f"the card of {repository.url}"
            return Published.direct(card, changed=False, removal=edit.remove)
        if earlier and (last := earlier[-1]).details.status == "closed":
            closed_just_now = last.number not in (self._known_at_start or ())
            if self._unattended or closed_just_now:
                return Published("declined", f"Not published, since the owner closed {last.url}")
        self._done = "opened"
        description = discussions.description(edit, head)
        repository.commit(changes, discussions.TITLE, parent=head, pull_request=description)
        return None

    def _update(self, head: str, pull: PullRequest) -> Published | None:
        repository, edit = self._repository, self._edit
        tip = repository.head(pull.branch)
        main, branch = repository.reader(head), repository.reader(tip)
        on_main = _entries(main)
        proposed = _rebased(self._base_entries(pull), _entries(branch), on_main)
        wanted = edit.applied_to(proposed)
        if wanted == on_main and not edit.changes(main) and not pull.has_foreign_commits:
            self._done = "withdrawn"
            discussions.withdraw(repository, pull, "it no longer proposes any change.")
            return None
        is_pending = proposed.get(edit.key) != on_main.get(edit.key)
        changes: Changes = edit.hidden_files(branch if is_pending else main, proposed)
        if wanted != proposed or self._done != "unchanged":
            # The owner's newest text is on the main branch, unless they edited the pull request.
            text = (branch if pull.has_foreign_commits else main)(CARD) or b""
            changes[CARD] = write_entries(text, wanted, edit.files_url) or None
        if not (changes := differing(changes, branch)):
            return self._result(pull)
        self._done = "opened" if self._done == "opened" else "updated"
        summary = discussions.update_summary(edit, head)
        repository.commit(changes, summary, parent=tip, branch=pull.branch)
        return None

    def _base_entries(self, pull: PullRequest) -> dict[Key, Entry]:
        with suppress(RevisionNotFoundError):  # the owner squashed the history
            return _entries(self._repository.reader(pull.base)) if pull.base else {}
        return {}

    def _result(self, pull: PullRequest) -> Published:
        action = {"opened": "Opened", "updated": "Updated"}.get(self._done, "Nothing new for")
        message = f"{action} the pull request {pull.url}"
        if pull.details.conflicting_files:
            message += " (it conflicts with the owner's edits: merge by hand, or close and publish)"
        return Published(self._done, message, pull.url)


def _entries(read: FileReader) -> dict[Key, Entry]:
    return read_entries(read(CARD) or b"")


def _rebased(
    base: dict[Key, Entry], branch: dict[Key, Entry], main: dict[Key, Entry]
) -> dict[Key, Entry]:
    """A three-way merge of entries. Where both sides changed one, the main branch's stands."""
    merged = {
        key: (branch if main.get(key) == base.get(key) else main).get(key)
        for key in base.keys() | branch.keys() | main.keys()
    }
    return {key: entry for key, entry in merged.items() if entry}
