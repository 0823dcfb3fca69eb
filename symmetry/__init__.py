"""The symmetry tests of Lawrence, Hofgard et al. (arXiv 2510.01349), on in-memory arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .audits.shift.results import ShiftResult
from .errors import InputError
from .results import GlobalResult, LocalResult, TaskResult

if TYPE_CHECKING:
    from .arrays import global_test, local_test, shift_test, task_test
    from .audits.model.arrays import model_test
    from .audits.model.results import ModelResult
    from .groups.base import MatrixGroup
    from .posing.random_pose import RandomPose
    from .trial.ridge import RidgeResult, ridge_model

__all__ = [
    "GlobalResult",
    "InputError",
    "LocalResult",
    "MatrixGroup",
    "ModelResult",
    "RandomPose",
    "RidgeResult",
    "ShiftResult",
    "TaskResult",
    "global_test",
    "local_test",
    "model_test",
    "ridge_model",
    "shift_test",
    "task_test",
]

_MODULES = {
    "MatrixGroup": ".groups.base",
    "ModelResult": ".audits.model.results",
    "RandomPose": ".posing.random_pose",
    "model_test": ".audits.model.arrays",
    "RidgeResult": ".trial.ridge",
    "ridge_model": ".trial.ridge",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .torch_state import torch_defaults

    # Some modules make tensors as they load.
    with torch_defaults():
        return getattr(import_module(_MODULES.get(name, ".arrays"), __name__), name)
