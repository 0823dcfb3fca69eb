"""What is to be audited in one dataset. It may be asked before the dataset's turn, and then."""

from dataclasses import replace
from functools import partial

from ..loading import DataOptions, Target, check_geometry, resolve
from ..runtime.threads import Once
from .listing import Listed
from .memory import Record


class Survey:
    """The Hub gets each question once. A failure is raised to all who ask."""

    def __init__(self, listed: Listed, record: Record, options: DataOptions) -> None:
        self.listed, self.record = listed, record
        self.is_retry = record.attempts > 0 and record.revision == listed.revision
        self._options = replace(options, revision=listed.revision)
        self.targets = partial(Once(self._resolve), listed)
        self.has_seen = Once(record.has_seen)
        self.check_geometry = Once(partial(check_geometry, options=self._options))

    def next_to_audit(self, after: Target | None = None) -> Target | None:
        targets = self.targets()
        for target in targets[targets.index(after) + 1 if after else 0 :]:
            if not self.has_seen(target):
                self.check_geometry(target)
                return target
        return None

    def _resolve(self, listed: Listed) -> list[Target]:
        listed.check_access()
        # As a URL, so that a local folder of the same name is not taken for the dataset.
        return resolve(listed.url, self._options, thrifty=True)
