"""The Prefect flows `audit`, `publish`, `watch`, `trial` and `ridge`, and their `Settings`; and
`audit_data`, the same audit with no flow around it.

The names load on first use, which keeps `symaudit --help` quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..tasks.runtime.environment import configured_imports

if TYPE_CHECKING:
    from ..tasks.settings.model import Settings
    from .auditing import audit
    from .notebook import audit_data
    from .publishing import publish
    from .ridge_model import ridge
    from .trials import trial
    from .watching import watch

__all__ = ["Settings", "audit", "audit_data", "publish", "ridge", "trial", "watch"]

_MODULES = {
    "Settings": "..tasks.settings.model",
    "audit": ".auditing",
    "audit_data": ".notebook",
    "publish": ".publishing",
    "ridge": ".ridge_model",
    "trial": ".trials",
    "watch": ".watching",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with configured_imports():
        return getattr(import_module(_MODULES[name], __name__), name)
