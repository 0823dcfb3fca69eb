"""What the overview's site may show. It is made to be public, while MLflow's runs are not."""

import re
from typing import NamedTuple

from ..audits.base import changed
from ..report import Report
from ..report.naming import dataset_name
from . import wording
from .page import render_html
from .thumbnail import render_thumbnail

# Nothing shows where a path ends, so all that follows it goes too.
_PLACE = re.compile(r"(?s)(\b\w+://|(?<![\w/.*])~?/\S|\b[A-Za-z]:\\|\\\\\w).*")
# A message may quote a row: as its value, or within the words of a parser, in brackets.
_QUOTED = re.compile(r"""(?<!\w)(?<!\bin\ )(?<!column\ )b?(['"]).*?\1(?!\w)""")
_PARSERS_WORDS = re.compile(r"(not valid[^(]*?) \(.*\)(?=[;.]|$)")
_CRASH = re.compile(r"(\w+(?:Error|Exception)): ")


class PublicPage(NamedTuple):
    """A report's page, and what the site's index takes from it. `picture` is SVG, or empty."""

    page: str
    picture: str
    result: str
    also_found: str


def public_page(report: Report) -> PublicPage:
    shown = _public_report(report)
    found = "; ".join(wording.other_findings(shown))
    return PublicPage(render_html(shown), render_thumbnail(shown), wording.result(shown), found)


def public_reason(reason: str) -> str:
    if crash := _CRASH.match(reason):
        return f"The audit crashed with {crash[1]}."
    return _QUOTED.sub("'...'", _without_places(_PARSERS_WORDS.sub(r"\1", reason)))


def _public_report(report: Report) -> Report:
    """As on a card, but a folder keeps its name, and a skipped row is not quoted."""
    public = Report.model_validate(report.published())
    warnings = [changed(w, message=_public_message(w.code, w.message)) for w in public.warnings]
    dataset = changed(public.dataset, source=dataset_name(report.dataset))
    return changed(public, dataset=dataset, warnings=warnings, created=report.created)


def _public_message(code: str, message: str) -> str:
    return public_reason(message) if code == "rows_skipped" else _without_places(message)


def _without_places(text: str) -> str:
    return _PLACE.sub("...", text)
