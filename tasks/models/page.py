"""model.html: like report.html, one page with no script and no outside file."""

import re
from pathlib import Path

from ..rendering.page import template_at
from ..runtime.names import printable
from . import wording
from .report import ModelReport


def render_page(report: ModelReport) -> str:
    template = template_at(Path(__file__).with_suffix(".html.jinja"))
    command = re.split(r" (?=--[a-z])", report.command)
    return printable(
        template.render(report=report, result=report.result, words=wording, command=command)
    )
