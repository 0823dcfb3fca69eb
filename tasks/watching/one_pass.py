"""One pass of `watch`: which datasets it visits, and when it stops."""

from collections import Counter
from collections.abc import Generator, Iterable
from itertools import islice, zip_longest

from .listing import Listed
from .one_dataset import DatasetOutcome, DatasetWatcher
from .tally import Tally

# One repository can make the Hub fail. If it fails on this many in a row, it is down.
_MOST_UNANSWERED = 3
# How far the listing is read ahead of the audits, so that a cluster has enough to do.
_BATCH = 1000


def run_pass(
    watcher: DatasetWatcher, listing: Iterable[Listed], limit: int | None, tally: Tally
) -> None:
    """Fills the `tally`. Raises the first failure that every further dataset would meet too."""
    counts, unanswered = tally.counts, 0

    def outcomes() -> Generator[DatasetOutcome]:
        due = watcher.memory.due(listing, counts)
        # A dataset that turns out to need no audit leaves its place in the limit to the next.
        while batch := list(islice(due, min(_BATCH, _room(limit, counts)))):
            surveys = list(map(watcher.survey, batch))
            with_next = zip_longest(surveys, surveys[1:])
            yield from watcher.runner.map(lambda pair: watcher.update(*pair), with_next)

    visits = outcomes()
    try:
        for outcome in visits:
            tally.add(outcome)
            unanswered = unanswered + 1 if outcome.is_unanswered else 0
            if outcome.error and (outcome.ends_the_pass or unanswered == _MOST_UNANSWERED):
                outcome.error.add_note(f"The pass stopped at {outcome.source}")
                raise outcome.error
        tally.remark = "" if _room(limit, counts) else "That is the limit of a pass."
    finally:
        visits.close()
        watcher.break_off()


def _room(limit: int | None, counts: Counter[str]) -> int:
    return _BATCH if limit is None else limit - counts["spent"]
