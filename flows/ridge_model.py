"""The paper's ridge model, over the coupling strength, into MLflow."""

from typing import Any

from ..symmetry.trial.ridge import WEAK_VARIANCES, RidgeResult, ridge_model
from ..tasks import tracking
from ..tasks.runtime import terminal
from ..tasks.runtime.flows import flow
from ..tasks.runtime.steps import step
from ..tasks.tracking.ridge import record_curves

simulate = step(lambda **_: "ridge model: simulate")(ridge_model)


@flow("ridge", lambda **_: "ridge model: curves")
def ridge(
    weak_variances: tuple[float, ...] = WEAK_VARIANCES,
    *,
    rows: int = 100,
    dimensions: int = 500,
    invariant: int = 200,
    coupled: int = 50,
    noise: float = 0.5,
    penalty: float = 0.0,
    repeats: int = 150,
    seed: int = 0,
) -> list[RidgeResult]:
    """Log the curves of `symaudit.symmetry.ridge_model`, which explains the arguments."""
    settings: dict[str, Any] = {
        "weak_variances": weak_variances,
        "rows": rows,
        "dimensions": dimensions,
        "invariant": invariant,
        "coupled": coupled,
        "noise": noise,
        "penalty": penalty,
        "repeats": repeats,
        "seed": seed,
    }
    points = simulate(**settings)
    terminal.say(f"ridge model: run {tracking.run_address(record_curves(points, settings))}")
    return points
