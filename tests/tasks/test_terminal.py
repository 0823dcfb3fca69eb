import io
import os
from pathlib import Path

from rich.console import Console

from symaudit.symmetry.errors import InputError, unknown_name
from symaudit.tasks.rendering.summary import summary
from symaudit.tasks.runtime import terminal
from symaudit.tasks.runtime.errors import one_line
from symaudit.tasks.runtime.names import printable

from ..reports import hostile_report

CLEAR_SCREEN = "\x1b[2J"


def test_names_from_a_dataset_cannot_drive_the_terminal(monkeypatch, capsys):
    monkeypatch.setenv("SYMAUDIT_TERMINAL", "text")
    terminal.say(f"[red]{CLEAR_SCREEN}")
    terminal.show_result(summary(hostile_report(f"name{CLEAR_SCREEN}"), {}))
    out, err = capsys.readouterr()
    assert err == "[red]\\x1b[2J\n"
    assert "name\\x1b[2J" in out
    assert "\x1b" not in out
    assert one_line(InputError(f"two\nlines{CLEAR_SCREEN}")) == "two lines\\x1b[2J"


def test_no_invisible_character_is_passed_on():
    assert printable("é\xa0\u200f\u2028\u200b\udce9") == "é\xa0" + r"\u200f\u2028\u200b\udce9"


def test_a_long_message_keeps_its_cause_and_its_remedy():
    line = one_line(InputError(f"The cause. {'column, ' * 5000}The remedy."))
    assert (line[:10], line[-11:], len(line) < 1000) == ("The cause.", "The remedy.", True)
    assert len(str(unknown_name("column", "q" * 5000, [f"c{n}" for n in range(5000)]))) < 400


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    screen = Console(file=io.StringIO(), force_terminal=True, force_interactive=True, width=100)
    monkeypatch.setenv("SYMAUDIT_TERMINAL", "text")
    monkeypatch.setattr(terminal, "_stderr", lambda: screen)
    with terminal.progress("[/odd] name: global test") as progress:
        progress(0.4)
    assert "[/odd] name: global test" in screen.file.getvalue()
    assert "40%" in screen.file.getvalue()


def test_a_reader_that_has_left_fails_nothing(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    monkeypatch.setenv("SYMAUDIT_TERMINAL", "text")
    with os.fdopen(writing, "w") as pipe:
        monkeypatch.setattr("sys.stdout", pipe)
        terminal.show_result("first")
        terminal.show_result("second")
        assert os.path.samestat(os.fstat(writing), Path(os.devnull).stat())
