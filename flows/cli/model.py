"""`symaudit model`. Imports nothing heavy until it runs."""

import argparse
from pathlib import Path
from typing import Any

from ...symmetry.audits.model.options import BATCH_ROWS, ModelOptions
from ...symmetry.options import declared
from ...symmetry.results import LABEL_KINDS
from ...tasks.loading.options import DataOptions
from .arguments import add_choice, add_named, add_source

# The model runs a dozen times on each, and this many give its accuracy to three points.
_ROWS = 1000


def add_options(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        required=True,
        metavar="M",
        help="module:name of a function or an ASE calculator, or the Hub id or folder of an image "
        "classifier",
    )
    purpose = "how the output turns; default: as the label does, else by its shape"
    add_choice(group, "--kind", LABEL_KINDS, purpose, "KIND")
    add_named(group, ["group"])
    group.add_argument(
        "--batch-size", type=int, metavar="N", help=f"most rows in a call; default: {BATCH_ROWS}"
    )
    group.add_argument("--device", metavar="D", help="of a classifier; default: CUDA if present")
    data = parser.add_argument_group("data")
    data.add_argument(
        "--rows", type=int, default=_ROWS, metavar="N", help=f"size of the sample; default: {_ROWS}"
    )
    add_named(data, (name for name in declared(DataOptions) if name != "rows"))
    output = parser.add_argument_group("output")
    output.add_argument("--out", type=Path, metavar="DIR", help="for model.json and model.html")
    output.add_argument("--json", action="store_true", help="each result on one line of stdout")


def model(
    source: str,
    *,
    model: str,
    kind: str | None = None,
    batch_size: int = BATCH_ROWS,
    out: Path | None = None,
    **given: Any,
) -> int:
    from ...tasks.servers import orchestration

    with orchestration.session() as connect:
        from ...tasks.delivering.planning import plan
        from ...tasks.settings.model import Settings

        settings = Settings(**given)
        planned = plan([source], settings, None, out)
        from ...tasks import tracking
        from ...tasks.models.finding import find_model
        from ..models import check_planned

        options = ModelOptions(
            kind=kind, group=settings.group, seed=settings.seed, batch_rows=batch_size
        )
        found = find_model(model, settings.device)
        tracking.warm_up()
        connect()
        check_planned(model, lambda: found, planned, settings.data_options(), options)
    return 0
