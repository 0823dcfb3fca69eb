"""report.html: one page with no script and no outside file, since MLflow shows it sandboxed."""

from functools import cache
from pathlib import Path

import jinja2

from ..audits import charts
from ..drawing import formats, gallery, globes, profiles
from ..report.model import Report
from . import flowchart, glossary, wording
from .command import repeat_command

_HELPERS = (charts, flowchart, formats, gallery, globes, glossary, profiles, wording)


def render_html(report: Report) -> str:
    return _template().render(report=report, command=repeat_command(report))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in _HELPERS}
    return environment.get_template("page.html.jinja")
