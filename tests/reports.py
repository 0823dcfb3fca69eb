"""Made-up reports for the tests of all that comes after the measuring."""

import time
from base64 import b64encode

from symaudit.symmetry.kinds.figures import RING_CELLS
from symaudit.tasks.report import Report

HOSTILE = (
    "<script>alert(1)</script> | [x](https://a.example) ![i](b) `c` *d* $$e$$ \\| www.a.example "
    "me@a.example\n\n# Title\n```\n<!-- symaudit:end -->\r\n--> &amp; \u202e"
)


def bias(m=0.93, verdict="strong", p_value=1e-9, **more):
    return {
        "m": m,
        "low": m - 0.01,
        "high": m + 0.01,
        "p_value": p_value,
        "verdict": verdict,
    } | more


def whole(*args, **more):
    return bias(*args, **{"ceiling": 1.0} | more)


def scale(size, *args, **more):
    return bias(*args, **{"scale": size, "scale_unit": "bonds"} | more)


def classes(**accuracies):
    return [{"class": n, "m": m, "low": m - 0.02, "high": m + 0.02} for n, m in accuracies.items()]


def task(label="cv", t=1.03, verdict="uninformative", p_value=0.2, **more):
    return {
        "label": label,
        "kind": "scalar",
        "metric": "mae",
        "t": t,
        "low": t and t * 0.96,
        "high": t and t * 1.04,
        "loss": t and 3.0,
        "loss_rot": t and 3.0 * t,
        "p_value": p_value,
        "verdict": verdict,
        "advice": {"informative": "careful", "uninformative": "augment"}.get(verdict, "unknown"),
    } | more


def whole_row(t=1.03, p_value=0.2):
    return {"t": t, "low": t * 0.96, "high": t * 1.04, "p_value": p_value}


def diagnosis(text="Upright along z.", p_value=1e-9, **more):
    tests = [
        {"group": "so3", "m": 0.9, "p_value": p_value, "verdict": "broken"},
        {"group": "so2-z", "m": 0.5, "p_value": 1.0, "verdict": "preserved", "detectable": 0.54},
        {"group": "mirror-axis", "axis": [0.6, -0.0, 0.8], "verdict": "inconclusive"},
    ]
    return {
        "preserved": ["so2-z"],
        "broken": ["so3"],
        "tests": tests,
        "text": text,
        "augmentation": "spins about z",
        "code": "def augment(points):\n    return points @ g.T",
    } | more


def trial(label="cv", augmented=0.5, **more):
    means = {"FF": 1.0, "TF": augmented, "TT": 0.6, "FT": 4.0, "averaged": 0.4, "equivariant": 0.3}
    return {
        "label": label,
        "kind": "scalar",
        "metric": "mae",
        "higher_is_better": False,
        "seeds": 3,
        "effort": "standard",
        "rows": 10_000,
        "scores": {n: {"mean": m, "low": 0.9 * m, "high": 1.1 * m} for n, m in means.items()},
        "augmentation": "helps" if augmented < 1 else "hurts",
        "text": "The models differ.",
    } | more


def portrait(shows="directions", name="long-axis"):
    """With `directions`, `profiles` or `means`, and example rows to match."""
    cells = 2 * sum(RING_CELLS)
    picture = {"side": 2, "pixels": b64encode(bytes([0, 80, 160, 255])).decode()}
    sketch = {
        "points": b64encode(bytes([9, 9, 9, 200, 30, 30, 30, 250, 90])).decode(),
        "elements": ["O", "H", "Pt"],
        "bonds": [0, 1, 0, 2],
        "cell": [0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255],
    }
    drawn = {"picture": picture} if shows == "means" else {"sketch": sketch}
    figures = {
        "directions": [
            {"name": name, "stored": [cells] + [0] * (cells - 1), "turned": [1] * cells}
        ],
        "profiles": [{"name": name, "stored": [0.9, 0.5], "turned": [0.4, 0.4]}],
        "means": [picture, picture | {"pixels": b64encode(bytes(12)).decode()}],
    }
    return {
        shows: figures[shows],
        "most": [{"row": 31_007, "score": 9.5} | drawn],
        "least": [{"row": 12, "score": -2.0} | drawn],
        "scores": {"row": [12, 31_007], "unit": [0, 1], "score": [-2.0, 9.5], "accuracy": [0.5, 1]},
    }


def report(*, dataset=(), settings=(), **fields):
    """A full audit of molecules. `dataset` and `settings` change single keys; others replace."""
    return Report.model_validate(
        {
            "version": "0.1.0",
            "group": "so3",
            "settings": dict(settings),
            "created": "2026-01-02T03:04:05Z",
            "device": "cpu",
            "mlflow_run_id": "f" * 32,
            "dataset": {
                "source": "owner/molecules",
                "config": "default",
                "split": "train",
                "revision": "a" * 40,
                "fingerprint": "b" * 64,
                "kind": "molecule",
                "columns": {"positions": "pos", "species": "z"},
                "rows_total": 40_000,
                "rows_used": 10_000,
                "units": 10_000,
            }
            | dict(dataset),
            "global_": whole(),
            "local": [scale(1, 0.65, "moderate"), scale(2, 0.75, "moderate"), scale(3, 0.85)],
            "task": [task()],
            "advice": {"same_poses": "augment", "any_pose": "augment", "text": "Augment freely."},
        }
        | fields
    )


def hostile_report(text=HOSTILE):
    """Markup in every field that a dataset or a user can fill."""
    return report(
        dataset={
            "config": text,
            "split": text,
            "columns": {"positions": text},
            "unit_column": text,
            "other_configs": [text[1:]],
            "other_splits": [text[2:]],
        },
        settings={"labels": [text], "atoms": text, "columns": {"positions": text}},
        global_=whole(per_class=classes(**{text: 0.6, text[25:]: 0.9}), by=[bias(value=text)]),
        task=[task(text, reason=text), task(text[70:])],
        diagnosis=diagnosis(text, augmentation=text, code=text),
        trials=[trial(text, metric=text, text=text, augmentation=text, effort=text)],
        portrait=portrait(name=text),
        advice={"same_poses": text, "any_pose": "augment", "text": text},
        warnings=[{"code": "offset", "message": text}],
    )


def log(source, verdict="strong", m=0.93, version="a", occasion=(), dataset=(), **fields):
    """Record a made-up audit in MLflow. Returns the run's id, and the change that it made."""
    from symaudit.tasks import tracking
    from symaudit.tasks.rendering import render_html

    data = {"source": source, "revision": version * 40, "fingerprint": version * 64}
    p_value = 0.3 if verdict in ("none", "inconclusive") else 1e-9
    found = {"global_": whole(m, verdict, p_value, bits=4.12), "portrait": portrait()}
    audit = report(dataset=data | dict(dataset), **found | fields)
    when = tracking.Occasion(time.time(), **dict(occasion))
    logged, change = tracking.record.fn(audit, render_html(audit), when)
    return logged.mlflow_run_id, change
