"""Publishing as a pull request: at most one of ours is open, and it holds all that we propose.

Git merges a branch against the commit that it started from, and the Hub's API cannot move that.
Any text of the owner's that we copied onto the branch would count as ours, and come back after they
had deleted it. So a branch only ever changes our section, and one that no longer fits the main
branch is replaced by a new pull request.
"""

from huggingface_hub.errors import RevisionNotFoundError

from ...symmetry.errors import InputError
from ..card import markers, read_entries
from ..runtime import hub
from . import discussions
from .changes import CARD, Edit, FileReader, differing
from .discussions import PullRequest
from .freshness import require_same_data
from .outcome import ConcurrentEditError, Outcome, Published
from .proposed import Entries, Proposed
from .repository import Repository


class Proposal:
    """Reads the Hub and takes one step towards the edit, until no step is left.

    Since every step starts from a fresh read, a lost reply, a killed process and a second
    publisher are all one case: the step is either found done or done again. With `only_upkeep`,
    the edit is on the main branch already, and what we proposed before is fitted to that.
    """

    def __init__(
        self, repository: Repository, edit: Edit, *, unattended: bool, only_upkeep: bool = False
    ) -> None:
        self._repository, self._edit = repository, edit
        self._unattended, self._only_upkeep = unattended, only_upkeep
        self._known_at_start: set[int] | None = None
        self._done: Outcome = "unchanged"

    def advance(self) -> Published | None:
        """Take one step. The result, once there was none to take."""
        return hub.call(self._step, self._repository.id)

    def _step(self) -> Published | None:
        pulls = discussions.ours(self._repository, hub.account()["name"])
        if self._known_at_start is None:
            self._known_at_start = {pull.number for pull in pulls}
        open_pulls = [pull for pull in pulls if pull.is_open]
        if self._only_upkeep and not open_pulls:
            return Published("unchanged", "No pull request of ours is open.")
        # Read after the listing: a pull request that is merged in between is then on this commit.
        head = self._repository.head()
        if not (self._edit.remove or self._only_upkeep) and self._done == "unchanged":
            require_same_data(self._edit.datasets, head)
        if not open_pulls:
            return self._open(head, [pull for pull in pulls if not pull.was_withdrawn])
        oldest, *later = open_pulls
        if heir := next((pull for pull in pulls if pull.replaces == oldest.number), None):
            discussions.withdraw(self._repository, oldest, f"#{heir.number} replaces it.")
            return None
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
        proposed = Proposed.nothing(repository.reader(head)).after(edit)
        if not proposed.changes(edit.files_url):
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
        self._send(proposed, head)
        return None

    def _send(
        self,
        proposed: Proposed,
        head: str,
        replaces: PullRequest | None = None,
        told_there: Entries | None = None,
    ) -> None:
        self._done, changes = "opened", proposed.changes(self._edit.files_url)
        added = proposed.new_entries()
        news = discussions.changed_verdicts((told_there or {}) | proposed.on_main, added)
        told = discussions.description(added, news, head, changes.keys() == {CARD}, replaces)
        self._repository.commit(changes, discussions.TITLE, parent=head, pull_request=told)

    def _update(self, head: str, pull: PullRequest) -> Published | None:
        repository, edit = self._repository, self._edit
        tip = repository.head(pull.branch)
        main, branch = repository.reader(head), repository.reader(tip)
        start = self._card_at(pull.start)
        base = start if pull.base == pull.start else self._card_at(pull.base)
        before = Proposed.by(branch, read_entries(base or b""), main)
        proposed = before if self._only_upkeep else before.after(edit)
        # Commits that others pushed to it must not be lost, so such a pull request is kept.
        if not pull.has_foreign_commits:
            if not (to_main := proposed.changes(edit.files_url)):
                self._done = "withdrawn"
                discussions.withdraw(repository, pull, "it no longer proposes any change.")
                return None
            merges = not pull.details.conflicting_files and _fits(start, main, branch)
            is_described = pull.says_card_only == (to_main.keys() == {CARD})
            if not (is_described and (merges or pull.start == head)):
                self._send(proposed, head, replaces=pull, told_there=before.entries)
                return None
        files = {path: main(path) for path in edit.paths} | proposed.files
        if not (changes := differing(files | proposed.card_in(branch, edit.files_url), branch)):
            return self._result(pull)
        self._done = "opened" if self._done == "opened" else "updated"
        # Before the commit, after which a second attempt could not tell what the verdict was.
        if news := discussions.update_comment(before.entries, proposed.new_entries()):
            discussions.comment(repository, pull, news)
        summary = discussions.update_summary(edit, head)
        repository.commit(changes, summary, parent=tip, branch=pull.branch)
        return None

    def _card_at(self, commit: str | None) -> bytes | None:
        """None if the commit is unknown, as after the owner has squashed the history."""
        try:
            return (self._repository.reader(commit)(CARD) or b"") if commit else None
        except RevisionNotFoundError:
            return None

    def _result(self, pull: PullRequest) -> Published:
        action = {"opened": "Opened", "updated": "Updated"}.get(self._done, "Nothing new for")
        message = f"{action} the pull request {pull.url}"
        if pull.details.conflicting_files:
            message += " (it conflicts with the owner's edits: merge by hand, or close and publish)"
        return Published(self._done, message, pull.url)


def _fits(start: bytes | None, main: FileReader, branch: FileReader) -> bool:
    """Whether, since the `start` card, the branch has changed only our section and main has not."""
    if start is None:
        return False
    first, theirs, ours = (markers.cut(card or b"") for card in (start, main(CARD), branch(CARD)))
    return theirs.section == first.section and ours.without_section() == first.without_section()
