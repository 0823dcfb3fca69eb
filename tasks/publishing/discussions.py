"""Our pull requests on a dataset: finding them, reading their history, withdrawing one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from huggingface_hub import DiscussionComment, DiscussionCommit, DiscussionWithDetails
from huggingface_hub.errors import HfHubHTTPError

from ..card import Entry, Key, summary
from .changes import Edit
from .repository import Repository, commit_summary

TITLE = "Symmetry bias report (symaudit)"
_SIGNATURE = "<!-- symaudit:pull-request -->"
_WITHDRAWN = "Withdrawn by symaudit:"
_CARD_ONLY = "Only README.md changes, so merging does not rebuild the dataset viewer."
_WITH_FILES = (
    "A report and a figure in the hidden folder `.symaudit/` change too. The dataset loads as "
    "before, but merging makes the Hub rebuild the dataset viewer, which may be away for a while."
)
_REPLACES = re.compile(r"It replaces #(\d+)")
_BASE = re.compile(r"card at ([0-9a-f]{40})")


@dataclass(frozen=True)
class PullRequest:
    details: DiscussionWithDetails

    @property
    def number(self) -> int:
        return self.details.num

    @property
    def url(self) -> str:
        return self.details.url

    @property
    def branch(self) -> str:
        return f"refs/pr/{self.number}"

    @property
    def is_open(self) -> bool:
        return self.details.status in ("open", "draft")

    @property
    def is_ours(self) -> bool:
        """Either mark is enough, since the owner can edit the title and we the description."""
        return TITLE in self.details.title or _SIGNATURE in self._description()

    @property
    def was_withdrawn(self) -> bool:
        return not self.is_open and any(text.startswith(_WITHDRAWN) for text in self._comments())

    @property
    def has_foreign_commits(self) -> bool:
        return any("(symaudit)" not in summary for summary in self._commits())

    @property
    def start(self) -> str | None:
        """The commit of the main branch that it was opened on, against which git will merge it."""
        return next(iter(_BASE.findall(self._description())[-1:]), None)

    @property
    def base(self) -> str | None:
        """The commit of the main branch whose entries we last built on."""
        return next(reversed(_BASE.findall(" ".join(self._commits()))), self.start)

    @property
    def replaces(self) -> int | None:
        return next(map(int, _REPLACES.findall(self._description())[-1:]), None)

    @property
    def says_card_only(self) -> bool:
        return _CARD_ONLY in self._description()

    def _description(self) -> str:
        return "".join(self._comments()[:1])

    def _comments(self) -> list[str]:
        events = self.details.events
        return [event.content for event in events if isinstance(event, DiscussionComment)]

    def _commits(self) -> list[str]:
        events = self.details.events
        return [event.summary for event in events if isinstance(event, DiscussionCommit)]


def ours(repository: Repository, user: str) -> list[PullRequest]:
    """The pull requests that symaudit opened as `user`, oldest first."""
    listed = repository.api.get_repo_discussions(
        repository.id, repo_type="dataset", author=user, discussion_type="pull_request"
    )
    try:
        # An owner can have hundreds of merged ones, and the details of each cost a request.
        numbers = sorted({d.num for d in listed if TITLE in d.title or d.status != "merged"})
    except HfHubHTTPError as error:
        if error.response.status_code == 403:
            raise repository.forbidden(error) from error
        raise
    pulls = (fetch(repository, number) for number in numbers)
    return [pull for pull in pulls if pull.is_ours]


def fetch(repository: Repository, number: int) -> PullRequest:
    details = repository.api.get_discussion_details(repository.id, number, repo_type="dataset")
    return PullRequest(details)


def withdraw(repository: Repository, pull: PullRequest, reason: str) -> None:
    """Close `pull`, with a comment that tells this apart from a refusal by the owner."""
    comment(repository, pull, f"{_WITHDRAWN} {reason}")
    repository.api.change_discussion_status(
        repository.id, pull.number, "closed", repo_type="dataset"
    )


def comment(repository: Repository, pull: PullRequest, text: str) -> None:
    """Once, even if an earlier attempt got this far."""
    if pull._comments()[-1:] != [text]:
        repository.api.comment_discussion(repository.id, pull.number, text, repo_type="dataset")


def changed_verdicts(before: Mapping[Key, Entry], after: Iterable[Entry]) -> str:
    """A line for each verdict that is not what it was; empty if there is none."""
    lines = []
    for entry in after:
        if (earlier := before.get(entry.key, entry)) != entry:
            changes = summary.differences(earlier.combined(), entry.combined())
            lines += [f"- {summary.title(entry.key)}. {change}" for change in changes]
    return "\n".join(["**What changed:**", "", *lines]) if lines else ""


def update_comment(before: Mapping[Key, Entry], proposed: Sequence[Entry]) -> str:
    """For an open pull request whose description no longer holds; else empty."""
    news = changed_verdicts(before, proposed)
    if not news and all(entry.key in before for entry in proposed):
        return ""
    return f"This pull request now says:\n\n{_findings(proposed, news)}"


def _findings(entries: Sequence[Entry], news: str) -> str:
    reports, outdated = [e.combined() for e in entries], {e.key for e in entries if e.is_outdated}
    opening = summary.opening(reports, outdated)
    table = summary.table(reports, outdated=outdated) if reports[1:] else ""
    return "\n\n".join(filter(None, [opening, news, table]))


def description(
    added: Sequence[Entry], news: str, base: str, card_only: bool, replaces: PullRequest | None
) -> str:
    purpose = 'This retracts a result from the "Symmetry bias" section of the card, or mends it.'
    if added:
        purpose = (
            f'{_findings(added, news)}\n\nThis puts that in a "Symmetry bias" section of the card. '
            "It tells users whether augmentation or an equivariant model suits the data; a bias is "
            "no error in it."
        )
    replaced = f" It replaces #{replaces.number}." if replaces else ""
    return (
        f"{purpose}\n\n"
        f"- symaudit, a bot, wrote and opened this automatically.{replaced} Later audits update "
        "the files, and a comment tells of any verdict that is new or changed.\n"
        f"- {_CARD_ONLY if card_only else _WITH_FILES}\n"
        "- To get no more of these, close this: our scheduled audits then open no other here.\n\n"
        f"Based on the card at {base}.\n\n{_SIGNATURE}"
    )


def update_summary(edit: Edit, base: str) -> str:
    return f"{commit_summary(edit)}, based on the card at {base}"
