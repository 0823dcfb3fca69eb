"""A script written against the commands of release 0.1.0 keeps working."""

from importlib.metadata import entry_points

import pytest

from symaudit.flows.cli import main
from symaudit.flows.cli.parser import parse

from .release import INTERFACE

COMMANDS = INTERFACE["commands"]
FLAGS = [(command, flag) for command in COMMANDS for flag in COMMANDS[command]["flags"]]
REPEATABLE = [
    (command, flag)
    for command in COMMANDS
    for flag in COMMANDS[command].get("repeatable", "").split()
]


def parsed(command, *words):
    return vars(parse([command, *COMMANDS[command]["arguments"].split(), *words]))


def test_the_installed_program_is_the_one_tested_here():
    [script] = set(entry_points(group="console_scripts", name="symaudit"))
    assert script.load() is main


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_needs_more_than_it_did(command):
    assert command in parsed(command).values()


@pytest.mark.parametrize(("command", "flag"), FLAGS)
def test_every_flag_takes_its_values_and_tells_them_apart(command, flag):
    values = COMMANDS[command]["flags"][flag]
    uses = [[flag, value] for value in values.split()] if values else [[flag]]
    meanings = [parsed(command, *use) for use in uses]
    assert all(meanings.count(meaning) == 1 for meaning in meanings)
    assert any(meaning != parsed(command) for meaning in meanings)


@pytest.mark.parametrize(("command", "flag"), REPEATABLE)
def test_a_repeated_flag_keeps_both_values(command, flag):
    first, second = ([flag, value] for value in COMMANDS[command]["flags"][flag].split())
    both = parsed(command, *first, *second)
    assert both not in (parsed(command, *first), parsed(command, *second))


@pytest.mark.parametrize(
    "words", [["--version"], ["--help"], ["-h"], *([command, "--help"] for command in COMMANDS)]
)
def test_help_and_version_succeed(words, capsys):
    with pytest.raises(SystemExit) as ended:
        parse(words)
    assert ended.value.code == INTERFACE["exit_codes"]["done"]
    assert "symaudit" in capsys.readouterr().out
