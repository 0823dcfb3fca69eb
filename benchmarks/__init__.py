"""The scripts behind the figures in docs/. Run each as `python -m benchmarks.NAME`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

# A GPU host may have a bare clone, whose root then stands in for the installed package.
if find_spec("symaudit") is None:
    sys.modules["symaudit"] = ModuleType("symaudit")
    sys.modules["symaudit"].__path__ = [str(Path(__file__).parents[1])]
