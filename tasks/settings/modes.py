"""How a result gets onto a card: by pull request, or by commit."""

from typing import Literal, get_args

Mode = Literal["pr", "commit"]
MODES: tuple[str, ...] = get_args(Mode)
