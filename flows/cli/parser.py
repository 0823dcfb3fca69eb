"""The command line's grammar. Imports nothing heavy."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn, get_args

from ...symmetry.errors import InputError, unknown_name
from ...symmetry.options import Setting, declared
from ...tasks.audits import CHANGED, grades
from ...tasks.loading.options import DataOptions
from ...tasks.runtime.environment import own_version
from ...tasks.settings import FIELDS, SETTINGS, flag
from ...tasks.settings.modes import MODES

_EPILOG = """\
exit codes: 0 done, 2 bad input or usage, 3 --fail-on met, 1 any other failure.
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
        ("demo", "audit real data that our dependencies ship, offline", _output_options),
        ("publish", "write a stored audit to the dataset's card", _publish_options),
        ("watch", "audit the Hub's new and changed datasets", _watch_options),
        ("overview", "list the current verdicts, and what changed", _overview_options),
        ("trial", "train small models with and without augmentation", _trial_options),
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
    _settings(parser, "run")
    output = _output_options(parser)
    _choice(output, "--publish", MODES, "write to the card, by pull request or commit", "MODE")
    _card_only_option(output)
    _choice(output, "--fail-on", grades(), "exit with 3 at this grade or a stronger one", "VERDICT")
    output.add_argument("--no-cache", action="store_true", help="compute every test again")
    _dask_option(output)


def _inspect_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="Hub id or URL, dataset folder, or file")
    data = parser.add_argument_group("data")
    for name, how in declared(DataOptions).items():
        data.add_argument(flag(name), dest=name, **_argument(name, how))
    parser.add_argument("--json", action="store_true", help="each split on one line of stdout")


def _publish_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "report", metavar="RUN_ID|REPORT.json", help="an MLflow run, a report, or an audit's --out"
    )
    _choice(parser, "--mode", MODES, "default: pr on the Hub, commit in a folder", "MODE")
    _card_only_option(parser)
    parser.add_argument("--remove", action="store_true", help="retract the report's entry")


def _watch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--author", metavar="A", help="only the datasets of this user or organization")
    add("--search", metavar="S", help="only those with this text in their id")
    add("--tag", dest="tags", action="append", metavar="T", help="only with this tag; repeatable")
    add("--cron", metavar="EXPR", help="keep running, with a pass at these times (UTC)")
    add("--limit", type=int, metavar="N", help="audit at most N datasets in a pass")
    _choice(parser, "--publish", MODES[:1], "propose each result to the card", "MODE")
    _card_only_option(parser)
    add(
        "--allow-namespace",
        dest="allow_namespaces",
        action="append",
        metavar="NS",
        help="also publish to this namespace, besides the token's own; repeatable",
    )
    purpose = "exit with 3 if the pass finds another verdict than before, or this grade; repeatable"
    _choice(parser, "--fail-on", [CHANGED, *grades()], purpose, "WHAT", action="append")
    _dask_option(parser)
    _json_option(parser)
    _settings(parser, "watch")


def _overview_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="also write it as a static site")
    parser.add_argument("--json", action="store_true", help="each split on one line of stdout")


def _trial_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="Hub id or URL, dataset folder, or file")
    _settings(parser, "trial")
    output = _output_options(parser)
    _choice(output, "--publish", MODES, "write to the card, by pull request or commit", "MODE")
    _card_only_option(output)
    output.add_argument("--no-cache", action="store_true", help="train every model again")


def _settings(parser: argparse.ArgumentParser, command: str) -> None:
    data, tests = parser.add_argument_group("data"), parser.add_argument_group("tests")
    for name, how in SETTINGS.items():
        if command not in how.not_for:
            group = data if name in declared(DataOptions) else tests
            group.add_argument(flag(name), dest=name, **_argument(name, how))


def _argument(name: str, how: Setting) -> dict[str, Any]:
    default, annotation = FIELDS[name].default, FIELDS[name].type
    words = [" | ".join(how.choices), how.help.replace("%", "%%")]
    if isinstance(default, bool):
        return {"action": "store_true", "help": words[1]}
    repeatable = how.several or (isinstance(default, tuple) and not how.parse)
    if repeatable:
        words.insert(0, "repeatable")
    elif not isinstance(default, tuple | None):
        words.append(f"default: {default}")
    convert = how.parse or (_one_of(how.choices) if how.choices else None)
    return {
        "action": "append" if repeatable else "store",
        "type": _explained(convert) if convert else (*get_args(annotation), annotation)[0],
        "metavar": how.metavar,
        "help": "; ".join(filter(None, words)),
    }


def _output_options(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--out", type=Path, metavar="DIR", help="for report.json, report.html and card.md"
    )
    _json_option(group)
    return group


def _json_option(group: Any) -> None:
    group.add_argument("--json", action="store_true", help="each report on one line of stdout")


def _card_only_option(group: Any) -> None:
    # Absent unless given: the name of a watch's deployment is made from its options.
    purpose = "publish nothing but README.md, which spares the dataset's viewer a rebuild"
    group.add_argument("--card-only", action="store_true", default=None, help=purpose)


def _dask_option(group: Any) -> None:
    group.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def _choice(
    group: Any, flag: str, valid: Sequence[str], purpose: str, metavar: str, **how: Any
) -> None:
    purpose = f"{' | '.join(valid)}; {purpose}"
    group.add_argument(flag, type=_explained(_one_of(valid)), metavar=metavar, help=purpose, **how)


def _one_of(valid: Sequence[str]) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if text.lower() not in valid:
            raise unknown_name("value", text, valid)
        return text.lower()

    return convert


def _explained(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    """argparse would replace the message of any other error with its own."""

    def converted(text: str) -> Any:
        try:
            return convert(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(error) from error

    return converted
