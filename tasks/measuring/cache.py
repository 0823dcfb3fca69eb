"""Prefect tasks whose results are kept, under a key of their inputs and of the code."""

import hashlib
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from ...symmetry.options import declared

T = TypeVar("T")

_TASKS = Path(__file__).parents[1]
_TEST_CODE = (_TASKS.parent / "symmetry", _TASKS / "measuring")
_TEST_LIBRARIES = ("torch", "e3nn", "numpy", "scipy")
_READERS = (
    "lmdb",
    "datasets",
    "pyarrow",
    "pillow",
    "ase",
    "trimesh",
    "h5py",
    "rdkit",
    "gemmi",
    "pypcd4",
    "nibabel",
)


@dataclass(frozen=True)
class Cache:
    """One JSON file per result in `folder`. With `refresh`, all is computed and stored again.

    With no folder, a step is a plain call, and Prefect is not even imported.
    """

    folder: Path | None
    refresh: bool = False

    def run(
        self, step: Callable[..., Any], call: Callable[[], T], returns: Any, name: str, key: Any
    ) -> T:
        """`call()`, which calls `step`, as a Prefect task. It `returns` this type.

        `key` must hold all that the step depends on but code.
        """
        codec: TypeAdapter[T] = _codec(returns)

        # A fresh result takes the same trip through JSON as a stored one, so the two are equal.
        def compute() -> Any:
            return codec.dump_json(call(), warnings=False).decode()

        if self.folder is None:
            return codec.validate_json(compute())
        from prefect import Task

        cache_key = _file_name(step, key)
        stored = Task(
            compute,
            name=step.__name__.replace("_", "-"),
            task_run_name=lambda: name,
            cache_key_fn=lambda *_: cache_key,
            refresh_cache=self.refresh,
            persist_result=True,
            cache_result_in_memory=False,
            result_storage=self.folder,
            result_serializer="json",
        )()
        return codec.validate_json(stored)

    def has(self, step: Callable[..., Any], key: Any) -> bool:
        """Whether `run` would find a result. It needs no flow, and no server."""
        return bool(
            self.folder and not self.refresh and (self.folder / _file_name(step, key)).exists()
        )


def _file_name(step: Callable[..., Any], key: Any) -> str:
    """Prefect names a result's file by its cache key."""
    return f"{step.__name__}-{digest(test_code_hash(Path(inspect.getfile(step))), key)}"


def plain(value: Any) -> Any:
    """Models, dataclasses and paths as the values of JSON."""
    return _codec(Any).dump_python(value, mode="json")


def keyed(options: Any) -> dict[str, Any]:
    """All of a dataclass of options but the settings that are declared to change no result."""
    unkeyed = {name for name, how in declared(options).items() if not how.keyed}
    return {name: value for name, value in vars(options).items() if name not in unkeyed}


def digest(*values: Any) -> str:
    text = json.dumps(plain(values), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def test_code_hash(step_module: Path) -> str:
    return digest(shared_code_hash(), code_hash((step_module,), ()))


@cache
def shared_code_hash() -> str:
    return code_hash(_TEST_CODE, _TEST_LIBRARIES)


@cache
def loading_code_hash() -> str:
    return code_hash((_TASKS / "loading",), _READERS)


def code_hash(paths: tuple[Path, ...], libraries: tuple[str, ...]) -> str:
    """Prefect's own source hash covers a task's body, but nothing that it calls."""
    files = [file for path in paths for file in (path, *sorted(path.rglob("*.py")))]
    sources = [(file.name, file.read_text(encoding="utf-8")) for file in files if file.is_file()]
    # The CPU and CUDA builds of one release, such as 2.13.0+cpu, share their results.
    return digest(sources, [version(library).partition("+")[0] for library in libraries])


@cache
def _codec(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)
