"""A model in the user's own code, named as module:name."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from ...symmetry.audits.model.calling import is_calculator
from ...symmetry.errors import InputError, SetupError, unknown_name


class OwnCode:
    """The module is looked for in the working directory first. It may also be a file's path."""

    def __init__(self, text: str) -> None:
        module, _, self.attribute = text.rpartition(":")
        self.text, self.module, self.folder = text, module, Path.cwd()
        if module.endswith(".py"):
            file = Path(module).expanduser().resolve()
            if not file.is_file():
                raise InputError(f"--model {text}: there is no file {file}.")
            self.module, self.folder = file.stem, file.parent
        if not self.module or self.module.startswith(".") or not self.attribute:
            raise InputError(f"--model {text!r} is not of the form module:name.")
        self._own_modules: dict[str, ModuleType] = {}

    def model(self) -> Any:
        """A class, or a function that needs no argument, is called to make it."""
        with self.running():
            found = self._attribute_of(self._imported())
            if not _makes_a_model(found):
                return found
            with self._blamed(f"Calling {self.attribute}()"):
                return found()

    @contextmanager
    def running(self) -> Iterator[None]:
        """The user's modules take the place of any of the same name, such as `datasets`.

        What the model prints goes to stderr, since stdout may be read as JSON.
        """
        names = {path.stem for path in self.folder.glob("*.py")}
        names |= {path.parent.name for path in self.folder.glob("*/__init__.py")}
        # The standard library is in use on other threads.
        names -= {*sys.stdlib_module_names, "__main__", "symaudit"} - {self.module}
        hidden = _taken_out(names)
        sys.modules.update(self._own_modules)
        sys.path.insert(0, str(self.folder))
        invalidate_caches()
        try:
            with _printing_to_stderr():
                yield
        finally:
            if str(self.folder) in sys.path:
                sys.path.remove(str(self.folder))
            self._own_modules = _taken_out(names)
            sys.modules.update(hidden)

    def _imported(self) -> ModuleType:
        with self._blamed(f"Importing {self.module}"):
            try:
                return import_module(self.module)
            except ModuleNotFoundError as error:
                if not f"{self.module}.".startswith(f"{error.name}."):
                    raise
        raise InputError(
            f"--model {self.text}: there is no module {self.module!r} in {self.folder}, and none "
            "is installed."
        )

    def _attribute_of(self, module: ModuleType) -> Any:
        try:
            return reduce(getattr, self.attribute.split("."), module)
        except AttributeError:
            own = (name for name, it in vars(module).items() if not inspect.ismodule(it))
            public = [name for name in own if not name.startswith("_")]
            raise unknown_name(f"name in {self.module},", self.attribute, public) from None

    @contextmanager
    def _blamed(self, what: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            told = " ".join(str(error).split())[:300].rstrip(".")
            raise SetupError(
                f"--model {self.text}: {what} failed: {type(error).__name__}: {told}. Mend that, "
                "or name a function of yours that returns the model."
            ) from error


def _makes_a_model(found: Any) -> bool:
    if inspect.isclass(found):
        return True
    if is_calculator(found) or not callable(found):
        return False
    try:
        parameters = inspect.signature(found).parameters.values()
    except (TypeError, ValueError):
        return False
    # A model takes the rows, if only as *arguments.
    return all(it.default is not it.empty or it.kind is it.VAR_KEYWORD for it in parameters)


def _taken_out(names: set[str]) -> dict[str, ModuleType]:
    loaded = [name for name in list(sys.modules) if name.partition(".")[0] in names]
    return {name: sys.modules.pop(name) for name in loaded}


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Also for compiled code and child processes, which write to the descriptor."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)
