"""Our pull requests on a dataset: finding them, reading their history, withdrawing one."""

import re
from dataclasses import dataclass

from huggingface_hub import DiscussionComment, DiscussionCommit, DiscussionWithDetails

from ..card import section
from .changes import Edit
from .repository import Repository, commit_summary

TITLE = "Symmetry bias report (symaudit)"
_SIGNATURE = "<!-- symaudit:pull-request -->"
_WITHDRAWN = "Withdrawn by symaudit:"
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
        return TITLE in self.details.title or _SIGNATURE in "".join(self._comments()[:1])

    @property
    def was_withdrawn(self) -> bool:
        return not self.is_open and any(text.startswith(_WITHDRAWN) for text in self._comments())

    @property
    def has_foreign_commits(self) -> bool:
        return any("(symaudit)" not in summary for summary in self._commits())

    @property
    def base(self) -> str | None:
        """The commit of the main branch whose entries we last built on."""
        found = _BASE.findall(" ".join(self._comments()[:1] + self._commits()))
        return found[-1] if found else None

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
    # An owner can have hundreds of merged ones, and the details of each cost a request.
    numbers = sorted({d.num for d in listed if TITLE in d.title or d.status != "merged"})
    pulls = (fetch(repository, number) for number in numbers)
    return [pull for pull in pulls if pull.is_ours]


def fetch(repository: Repository, number: int) -> PullRequest:
    details = repository.api.get_discussion_details(repository.id, number, repo_type="dataset")
    return PullRequest(details)


def withdraw(repository: Repository, pull: PullRequest, reason: str) -> None:
    """Close `pull`, with a comment that tells this apart from a refusal by the owner."""
    api, comment = repository.api, f"{_WITHDRAWN} {reason}"
    if comment not in pull._comments():
        api.comment_discussion(repository.id, pull.number, comment, repo_type="dataset")
    api.change_discussion_status(repository.id, pull.number, "closed", repo_type="dataset")


def description(edit: Edit, base: str) -> str:
    if edit.remove:
        purpose = 'This retracts a result from the "Symmetry bias" section of the dataset card.'
    else:
        purpose = (
            f"{section.summary(edit.report)}\n\n"
            'This proposes that result for the "Symmetry bias" section of the dataset card, as it '
            "stood when this pull request was opened. It tells users whether data augmentation or "
            "an equivariant model suits the data; a bias is no error in the data."
        )
    return (
        f"{purpose}\n\n"
        "Only that section and the hidden folder `.symaudit/` change, so the dataset loads as "
        "before. The figure shows once this is merged. Later audits update this pull request. "
        "If you close it, scheduled audits will not open another.\n\n"
        f"Based on the card at {base}.\n\n{_SIGNATURE}"
    )


def update_summary(edit: Edit, base: str) -> str:
    return f"{commit_summary(edit)}, based on the card at {base}"
