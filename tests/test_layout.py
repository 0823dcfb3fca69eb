"""The rules of the layout: which way imports go, who may know a kind, and one meaning per name."""

import ast
import subprocess
import sys
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from symaudit.symmetry.kinds import KINDS, group_names

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "symmetry": {"symmetry"},
    "tasks": {"tasks", "symmetry"},
    "flows": {"flows", "tasks", "symmetry"},
}
SCIENCE_LIBRARIES = {"torch", "e3nn", "numpy", "scipy"}


def offending_imports(source, package):
    """The imports in `source`, a module of `package` such as "tasks.card", that break a rule."""
    folder = package.split(".")[0]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            absolute = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            absolute = [node.module]
        elif isinstance(node, ast.ImportFrom):
            absolute = []
            base = resolve_name("." * node.level + (node.module or ""), f"symaudit.{package}")
            names = [f"{base}.{alias.name}" for alias in node.names]
            yield from (name for name in names if name.split(".")[1] not in MAY_IMPORT[folder])
        else:
            continue
        for name in absolute:
            top = name.split(".")[0]
            is_foreign = top not in SCIENCE_LIBRARIES | sys.stdlib_module_names
            if top in ("symaudit", *MAY_IMPORT) or (folder == "symmetry" and is_foreign):
                yield name


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_go_one_way(folder):
    files = list((ROOT / folder).rglob("*.py"))
    found = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in files
        for name in offending_imports(
            file.read_text(encoding="utf-8"), ".".join(file.parent.relative_to(ROOT).parts)
        )
    ]
    assert files
    assert found == []


@pytest.mark.parametrize(
    ("source", "package"),
    [
        ("from ..tasks.report import Report", "symmetry"),
        ("def f():\n    from ... import flows", "tasks.card"),
        ("import pydantic", "symmetry.kinds"),
        ("from symaudit.symmetry import errors", "tasks"),
    ],
)
def test_a_wrong_import_is_caught(source, package):
    assert len(list(offending_imports(source, package))) == 1


def modules(*folders):
    """Each module's path from the root, and its syntax tree."""
    files = [file for folder in folders for file in sorted((ROOT / folder).rglob("*.py"))]
    return {
        file.relative_to(ROOT).as_posix(): ast.parse(file.read_text(encoding="utf-8"))
        for file in files
    }


def imported(path, tree):
    """The full names that the module imports, as paths such as symaudit/tasks/card/Key."""
    package = ".".join(["symaudit", *Path(path).parent.parts])
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}".replace(".", "/") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.replace(".", "/") for alias in node.names)


SOURCE = modules(*MAY_IMPORT)
KIND_FOLDERS = tuple(kind.package.replace(".", "/") + "/" for kind in KINDS)
PART_OF_A_KIND = (
    *(folder.removeprefix("symaudit/") for folder in KIND_FOLDERS),
    *(f"tasks/loading/readers/{kind.roles[0]}" for kind in KINDS if kind.roles),
    "symmetry/kinds/__init__.py",
    "symmetry/groups/",
    "symmetry/names.py",  # what columns are called, such as "periodic"
    "tasks/measuring/distilbert.py",  # a scorer of orders, which needs the Hub
)
# "image" is also a type of column, and "vector" a kind of label.
KIND_WORDS = {*group_names(), *(name for kind in KINDS for name in kind.nouns)} - {
    "image",
    "vector",
}
ASKS_FOR_A_KIND = ("data.kind", "dataset.kind", "described.kind", ".group", "group.name")


def kind_switches(path, tree):
    for name in imported(path, tree):
        # File formats spell elements, whichever kind then reads them.
        if name.startswith(KIND_FOLDERS) and "/elements/" not in name:
            yield name
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node.value in KIND_WORDS:
            yield node.value
        elif isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            asks = any(ast.unparse(side).endswith(ASKS_FOR_A_KIND) for side in sides)
            if asks and any("'" in ast.unparse(side) for side in sides):
                yield ast.unparse(node)


def test_no_code_outside_a_kind_asks_which_kind_it_has():
    outside = {path: tree for path, tree in SOURCE.items() if not path.startswith(PART_OF_A_KIND)}
    assert [(path, it) for path, tree in outside.items() for it in kind_switches(path, tree)] == []


@pytest.mark.parametrize(
    "source",
    [
        "from ...symmetry.kinds.images.data import Images",
        "wide = report.dataset.kind == 'image'",
        "nouns = {'molecule': 'molecules'}",
        "turns = options.group != 'permutation'",
    ],
)
def test_a_switch_on_the_kind_is_caught(source):
    assert list(kind_switches("tasks/card/section.py", ast.parse(source)))


def test_no_class_name_has_two_meanings():
    classes = (n for tree in SOURCE.values() for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in Counter(n.name for n in classes).items() if count > 1] == []


def test_reading_imports_only_from_the_steps_before():
    steps = ["containers", "records", "formats", "sources", "tables", "columns", "readers"]
    backwards = [
        (path, name)
        for number, step in enumerate(steps)
        for path, tree in modules(f"tasks/loading/{step}").items()
        for name in imported(path, tree)
        if name.startswith(tuple(f"symaudit/tasks/loading/{it}/" for it in steps[number + 1 :]))
    ]
    assert backwards == []


def test_roles_are_found_without_knowing_the_container_or_the_format():
    earlier = tuple(f"symaudit/tasks/loading/{it}/" for it in ("containers", "formats", "sources"))
    roles = modules("tasks/loading/columns", "tasks/loading/readers").items()
    names = {name for path, tree in roles for name in imported(path, tree)}
    # A cell of a table may name a file, or hold the text of one.
    assert {name.split("/", 3)[3] for name in names if name.startswith(earlier)} == {
        "containers/files/DataFile",
        "formats/structure_text/parse_structure",
        "formats/structure_text/parser_for",
    }


def test_nothing_imports_a_second_copy_of_the_package():
    others = modules("tests", "benchmarks").items()
    names = {name for path, tree in others for name in imported(path, tree)}
    assert [name for name in names if name.split("/")[0] in MAY_IMPORT] == []


def test_importing_leaves_the_environment_alone():
    program = """
import os
for name in ("DO_NOT_TRACK", "GOMP_SPINCOUNT", "HF_HUB_DISABLE_TELEMETRY"):
    del os.environ[name]
before = dict(os.environ)
import symaudit.tasks.report, symaudit.tasks.watching.memory
from huggingface_hub import constants
print(dict(os.environ) == before, constants.HF_HUB_DISABLE_TELEMETRY)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"True", b"True"]
