"""The Prefect event of a changed verdict, on which an automation can notify."""

from prefect.events import emit_event

from ..measuring.cache import digest
from ..report.naming import title
from ..tracking.history import Change

VERDICT_CHANGED = "symaudit.verdict.changed"


def emit_change(change: Change, pr_url: str | None) -> None:
    name = title(change.now)
    emit_event(
        VERDICT_CHANGED,
        resource={
            "prefect.resource.id": f"symaudit.split.{digest(change.now.subject)[:16]}",
            "prefect.resource.name": name,
            # An automation can match on labels, but not on the payload.
            "symaudit.source": change.now.source,
            "symaudit.verdict": str(change.now.verdict),
        },
        payload={
            # In a chat, <...> would be a link or a mention.
            "text": f"{name}: {change.in_words}".replace("<", "(").replace(">", ")"),
            **change.now.as_json(change.was),
            "pr_url": pr_url,
        },
    )
