"""Testing a model on the rows of one split."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, cast

from ...symmetry.audits.model.calling import caller_for
from ...symmetry.audits.model.options import ModelOptions
from ...symmetry.audits.model.testing import group_for, run_model_test
from ...symmetry.kinds.model_inputs import ModelInputs
from ...symmetry.results import Caveat
from ..loading import DataOptions, Loaded, Target
from ..loading.as_stored import load_as_stored
from ..rendering.command import shell_word, with_value
from ..report.naming import title
from ..runtime import terminal
from ..runtime.names import inline
from ..settings import flag
from .finding import FoundModel
from .report import ModelReport, TestedSplit

_UNUSED = {"side": "the model gets each row at its own size", "by": "all rows are tested together"}


def check_model(
    found: FoundModel, target: Target, data: DataOptions, options: ModelOptions
) -> Iterator[ModelReport]:
    """One report for each label that was asked for, or else one."""
    with terminal.progress(f"{title(target)}: reading") as progress:
        loaded = load_as_stored(target, data, progress)
    inputs = cast(ModelInputs, loaded.sample.data)
    group_for(inputs, options.group)
    options = replace(options, kind=options.kind or found.kind, evident=not data.labels)
    places = [inline(loaded.places[number]) for number in loaded.row_numbers]
    unused = [
        Caveat("option_unused", f"{flag(name)} has no effect here: {why}.")
        for name, why in _UNUSED.items()
        if getattr(data, name)
    ]
    for number in range(len(loaded.sample.labels) or 1):
        labels = loaded.sample.labels[number : number + 1]
        sample = replace(loaded.sample, labels=labels)
        caller = caller_for(
            found.model, places, options.kind or (labels[0].kind if labels else None)
        )
        doing = f"{title(target)}: {inline(found.name)} on {len(sample):,} rows in several poses"
        with terminal.progress(doing) as progress, found.running():
            result = run_model_test(caller, sample, options, loaded.row_numbers, progress)
        yield ModelReport(
            result=replace(result, warnings=[*result.warnings, *loaded.warnings, *unused]),
            model=found.name,
            model_revision=found.revision,
            dataset=_described(target, loaded),
            seed=options.seed,
            command=_command(found, target, data, replace(options, group=result.group)),
            examples=[inputs.example(loaded.row_numbers.index(row.row)) for row in result.worst],
        )


def _described(target: Target, loaded: Loaded) -> TestedSplit:
    pinned = ("source", "location", "config", "split", "revision", "fingerprint")
    counted = ("columns", "rows_total", "rows_used", "rows_skipped")
    return TestedSplit(
        kind=loaded.sample.data.kind,
        **{name: getattr(target, name) for name in pinned},
        **{name: getattr(loaded, name) for name in counted},
    )


def _command(found: FoundModel, target: Target, data: DataOptions, options: ModelOptions) -> str:
    usual = asdict(DataOptions())
    given: dict[str, Any] = {name: it for name, it in asdict(data).items() if it != usual[name]}
    given |= {"config": target.config, "split": target.split, "rows": data.rows, "seed": data.seed}
    given |= {"revision": target.revision if target.location == "hub" else None}
    model = f"{found.name.partition('@')[0]}@{found.revision}" if found.revision else found.name
    flags: dict[str, Any] = {"--model": model, "--kind": None if found.kind else options.kind}
    flags |= {flag(name): value for name, value in (given | {"group": options.group}).items()}
    words = [
        with_value(name, str(each))
        for name, value in flags.items()
        for each in (value if isinstance(value, tuple) else [value])
        if each is not None
    ]
    return " ".join(["symaudit model", shell_word(target.source), *words])
