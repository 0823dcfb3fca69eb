"""report.html: one page with no script and no outside file, since MLflow shows it sandboxed."""

import inspect
from functools import cache
from pathlib import Path

import jinja2

from ..audits import tests_in, vocabulary
from ..drawing import formats, gallery, globes, profiles
from ..report import Report, odd_rows
from ..runtime.names import printable
from . import flowchart, wording
from .command import repeat_command, unbroken_parts

_HELPERS = (flowchart, formats, gallery, globes, odd_rows, profiles, vocabulary, wording)


def render_html(report: Report) -> str:
    sections = [
        template.render(report=report, test=test)
        for test in tests_in(report)
        if (template := _section_of(type(test)))
    ]
    page = _environment().get_template("page.html.jinja")
    command = unbroken_parts(repeat_command(report))
    return printable(page.render(report=report, sections=sections, command=command))


def in_a_frame(page: str) -> str:
    """For a notebook, which the page's styles would otherwise restyle."""
    quoted = page.replace("&", "&amp;").replace('"', "&quot;")
    style = "width: 100%; height: 720px; border: 0; resize: vertical"
    sandbox = "allow-popups allow-popups-to-escape-sandbox"
    attributes = f'title="Symmetry bias" sandbox="{sandbox}" style="{style}"'
    return f'<iframe {attributes} srcdoc="{quoted}"></iframe>'


def template_at(path: Path) -> jinja2.Template:
    """It escapes all that it is given, and may include the files of this folder."""
    return _environment().from_string(path.read_text(encoding="utf-8"))


@cache
def _section_of(test: type) -> jinja2.Template | None:
    path = Path(inspect.getfile(test)).with_suffix(".html.jinja")
    return template_at(path) if path.exists() else None


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in _HELPERS}
    return environment
