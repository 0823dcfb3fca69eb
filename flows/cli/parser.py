"""The command line's grammar. Imports nothing heavy."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ...symmetry.errors import InputError
from ...symmetry.options import declared
from ...tasks.audits import CHANGED, grades
from ...tasks.loading.options import DataOptions
from ...tasks.runtime.environment import own_version
from ...tasks.settings.modes import MODES
from . import model, repose
from .arguments import (
    add_card_only,
    add_choice,
    add_dask,
    add_json,
    add_named,
    add_output,
    add_settings,
    add_source,
)

_EPILOG = """\
exit codes: 0 done, 2 bad input or usage, 3 --fail-on met, 130 interrupted,
1 any other failure.
environment: SYMAUDIT_HOME, MLFLOW_TRACKING_URI, PREFECT_API_URL, HF_ENDPOINT, HF_TOKEN."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation in a script would break as soon as a release adds a similar option.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **options
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(
            f"{message[0].upper()}{message[1:].rstrip('.')}. See `{self.prog} --help`."
        )


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        print(f"symaudit {own_version()}")
        parser.exit()


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="symaudit",
        description="Audit a dataset for symmetry bias: are some poses more common than others?",
        epilog=_EPILOG,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose, add_options in (
        ("run", "audit datasets", _run_options),
        ("inspect", "say what would be read, and why", _inspect_options),
        ("demo", "audit real data that our dependencies ship, offline", add_output),
        ("publish", "write a stored audit to the dataset's card", _publish_options),
        ("watch", "audit the Hub's new and changed datasets", _watch_options),
        ("overview", "list the current verdicts, and what changed", _overview_options),
        ("trial", "train small models with and without augmentation", _trial_options),
        ("repose", "write a copy with every row in a random pose", repose.add_options),
        ("model", "test whether a trained model depends on the pose", model.add_options),
        ("ui", "serve the MLflow UI and the Prefect server on loopback", None),
    ):
        command = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", epilog=_EPILOG
        )
        if add_options:
            add_options(command)

    parsed, rest = parser.parse_known_args(arguments)
    if unknown := [word for word in rest if word.startswith("-") or parsed.command != "run"]:
        commands.choices[parsed.command].error(f"unknown argument {unknown[0]}")
    if rest:
        parsed.sources += rest
    return parsed


def _run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="Hub id or URL, dataset folder, or data file"
    )
    add_settings(parser, "run")
    output = add_output(parser)
    add_choice(output, "--publish", MODES, "write to the card, by pull request or commit", "MODE")
    add_card_only(output)
    add_choice(
        output, "--fail-on", grades(), "exit with 3 at this grade or a stronger one", "VERDICT"
    )
    output.add_argument("--no-cache", action="store_true", help="compute every test again")
    add_dask(output)


def _inspect_options(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    add_named(parser.add_argument_group("data"), declared(DataOptions))
    parser.add_argument("--json", action="store_true", help="each split on one line of stdout")


def _publish_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "report", metavar="RUN_ID|REPORT.json", help="an MLflow run, a report, or an audit's --out"
    )
    add_choice(parser, "--mode", MODES, "default: pr on the Hub, commit in a folder", "MODE")
    add_card_only(parser)
    parser.add_argument("--remove", action="store_true", help="retract the report's entry")


def _watch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--author", metavar="A", help="only the datasets of this user or organization")
    add("--search", metavar="S", help="only those with this text in their id")
    add("--tag", dest="tags", action="append", metavar="T", help="only with this tag; repeatable")
    add("--cron", metavar="EXPR", help="keep running, with a pass at these times (UTC)")
    add("--limit", type=int, metavar="N", help="audit at most N datasets in a pass")
    add_choice(parser, "--publish", MODES[:1], "propose each result to the card", "MODE")
    add_card_only(parser)
    add(
        "--allow-namespace",
        dest="allow_namespaces",
        action="append",
        metavar="NS",
        help="also publish to this namespace, besides the token's own; repeatable",
    )
    purpose = "exit with 3 if the pass finds another verdict than before, or this grade; repeatable"
    add_choice(parser, "--fail-on", [CHANGED, *grades()], purpose, "WHAT", action="append")
    add_dask(parser)
    add_json(parser)
    add_settings(parser, "watch")


def _overview_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="also write it as a static site")
    parser.add_argument("--json", action="store_true", help="each split on one line of stdout")


def _trial_options(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    add_settings(parser, "trial")
    output = add_output(parser)
    add_choice(output, "--publish", MODES, "write to the card, by pull request or commit", "MODE")
    add_card_only(output)
    output.add_argument("--no-cache", action="store_true", help="train every model again")
