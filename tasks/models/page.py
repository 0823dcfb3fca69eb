"""model.html: like report.html, one page with no script and no outside file."""

from pathlib import Path

from ..rendering.command import unbroken_parts
from ..rendering.page import template_at
from ..runtime.names import printable
from . import wording
from .report import ModelReport


def render_page(report: ModelReport) -> str:
    template = template_at(Path(__file__).with_suffix(".html.jinja"))
    command = unbroken_parts(report.command)
    return printable(
        template.render(report=report, result=report.result, words=wording, command=command)
    )
