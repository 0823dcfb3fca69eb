"""The tag `latest`, by which MLflow's table shows one run for each split."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .fields import LATEST
from .history import History, histories

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_AUDITS = "tags.`symaudit.format` LIKE '%'"
# Databricks gives no more at a time.
_PAGE = 1000


def read_histories(client: MlflowClient, experiment: str, source: str = "") -> list[History]:
    """Of every dataset, or of one."""
    query = f"attributes.status = 'FINISHED' and {_AUDITS}"
    if source:
        # A query has no way to escape a quote, so any unusual character becomes a wildcard.
        pattern = re.sub(r"[^A-Za-z0-9/.-]", "_", source)
        query += f" and params.source LIKE '{pattern}'"
    found = histories(search(client, experiment, query))
    return [history for history in found if source in ("", history.current.source)]


def mark_latest(client: MlflowClient, found: list[History]) -> None:
    """Writes only what is wrong, so it can be repeated, and two machines end up agreeing."""
    for history in found:
        for audit in history.audits:
            wanted = "true" if audit is history.current else "false"
            if audit.tags.get(LATEST) != wanted:
                client.set_tag(audit.run_id, LATEST, wanted)


def search(client: MlflowClient, experiment: str, query: str = "") -> Iterator[Run]:
    """Oldest first, so that a run which is logged meanwhile shifts no page."""
    token, order = None, ["attributes.start_time ASC"]
    while True:
        page = client.search_runs(
            [experiment], query, max_results=_PAGE, order_by=order, page_token=token
        )
        yield from page
        if not (token := page.token):
            return
