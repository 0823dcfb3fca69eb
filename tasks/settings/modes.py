"""Names that the command line lists in its help, so this module imports nothing heavy."""

from typing import Literal, get_args

Mode = Literal["pr", "commit"]
MODES: tuple[str, ...] = get_args(Mode)

TESTS = ("global", "local", "task", "diagnose")

# A significant bias of unknown strength is at least a weak one.
BIAS_GRADES = {"detected": 1, "weak": 1, "moderate": 2, "strong": 3}
INFORMATIVE = "informative"
