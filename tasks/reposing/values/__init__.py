"""How one stored value takes a new pose, and stays in the form that it was stored in."""

from collections.abc import Callable
from typing import Any

# Applies the row's element to an array or an image, given its kind of field.
Turn = Callable[[str, Any], Any]
