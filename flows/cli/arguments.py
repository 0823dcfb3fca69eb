"""The arguments that several commands share. Imports nothing heavy."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

from ...symmetry.errors import InputError, unknown_name
from ...symmetry.options import Setting, declared
from ...tasks.loading.options import DataOptions
from ...tasks.settings import FIELDS, SETTINGS, flag


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="Hub id or URL, dataset folder, or file")


def add_named(group: Any, names: Iterable[str]) -> None:
    """The flags of these settings."""
    for name in names:
        group.add_argument(flag(name), dest=name, **_argument(name, SETTINGS[name]))


def add_settings(parser: argparse.ArgumentParser, command: str) -> None:
    data, tests = parser.add_argument_group("data"), parser.add_argument_group("tests")
    for name, how in SETTINGS.items():
        if command not in how.not_for:
            add_named(data if name in declared(DataOptions) else tests, [name])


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


def add_output(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--out", type=Path, metavar="DIR", help="for report.json, report.html and card.md"
    )
    add_json(group)
    return group


def add_json(group: Any) -> None:
    group.add_argument("--json", action="store_true", help="each report on one line of stdout")


def add_card_only(group: Any) -> None:
    # Absent unless given: the name of a watch's deployment is made from its options.
    purpose = "publish nothing but README.md, which spares the dataset's viewer a rebuild"
    group.add_argument("--card-only", action="store_true", default=None, help=purpose)


def add_dask(group: Any) -> None:
    group.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def add_choice(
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
