"""What the test of a model found, in words that the terminal, the page and MLflow share."""

from ...symmetry.audits.model.calling import ONLY_OUTPUT
from ...symmetry.audits.model.results import ModelResult, ModelVerdict, OutputResult
from ..drawing import formats
from ..report.naming import title
from ..runtime.names import inline
from .report import ModelReport

# Under this share of the squared error, averaging would lower its root by half a percent.
_SMALL_SHARE = 0.01


def depends(result: OutputResult) -> bool:
    return result.verdict == ModelVerdict.POSE_DEPENDENT


def name(report: ModelReport) -> str:
    return f"{inline(report.model)} on {title(report.dataset)}"


def headline(result: ModelResult) -> str:
    if not depends(result):
        return f"The model is equivariant under {result.group}"
    return f"The model is pose-dependent under {result.group}"


def figure(value: float) -> str:
    if not value:
        return "0"
    return formats.quantity(value) if 1e-3 <= abs(value) < 1e7 else f"{value:.1e}"


def score(result: ModelResult, value: float) -> str:
    return formats.percent(value) if result.metric == "accuracy" else figure(value)


def evidence(result: ModelResult) -> str:
    """Of the output that decides the verdict."""
    floor = max(result.noise, result.rounding)
    cause = "noise" if result.noise > result.rounding else "rounding"
    if any(caveat.code == "interpolated" for caveat in result.warnings):
        cause = "interpolation"
    told = (
        f"A turn changes its {result.output} by {figure(result.error)}, where {cause} explains "
        f"about {figure(floor)}."
    )
    if result.changed is not None:
        told += f" The predicted class changes in {formats.percent(result.changed)} of the turns."
    return told


def cost(result: ModelResult) -> str:
    if result.stored is None or result.turned is None or result.averaged is None:
        return "What that costs is unknown, as there are no scores on a label." * depends(result)
    metric = f"{formats.metric(result.metric)} on {formats.short_name(result.label or '')!r}"
    if not depends(result):
        return f"The {metric} is {score(result, result.stored)} as stored, and " + (
            f"{score(result, result.turned)} in random poses."
        )
    told = (
        f"In random poses, the {metric} goes from {score(result, result.stored)} to "
        f"{score(result, result.turned)}"
    )
    if result.cost_low is not None and result.cost_high is not None:
        if result.cost_low <= 0 <= result.cost_high:
            told += ", which is within chance"
        else:
            told += f" (a cost of {cost_interval(result)})"
    return (
        f"{told}. Averaging over {result.poses} poses gives {score(result, result.averaged)}. "
        f"The pose makes up {share(result.share or 0)} of the squared error."
    )


def cost_interval(result: ModelResult) -> str:
    ends = (result.cost_low or 0, result.cost_high or 0)
    if result.metric == "accuracy":
        return " to ".join(f"{100 * end:z.1f}" for end in ends) + " points"
    return " to ".join(map(figure, ends))


def share(fraction: float) -> str:
    return "under 0.1%" if fraction < 0.001 else formats.percent(fraction)


def action(result: ModelResult) -> str:
    if not depends(result):
        return "Its rows may come in any pose; it needs no augmentation for that."
    mend = "train with RandomPose or use an equivariant model"
    if (squared := result.squared) is None or not depends(result.outputs[0]):
        return f"If its rows may come in other poses, {mend}."
    is_worse = squared.turned - squared.stored > _SMALL_SHARE * squared.turned
    if is_worse and (result.cost_low or 0) > 0:
        return f"It relies on the stored poses. Keep its rows in those, or {mend}."
    if squared.variance > _SMALL_SHARE * squared.turned:
        return f"The pose adds to its error. Average its output over poses, or {mend}."
    if is_worse:
        return f"It may rely on the stored poses; test more rows. If it does, {mend}."
    return "That is small beside its own error, and matters only where the symmetry must be exact."


def output_line(output: OutputResult) -> str:
    named = "" if output.output == ONLY_OUTPUT else f"{output.output}: "
    return (
        f"{named}{figure(output.error)}  (noise {figure(output.noise)}, rounding "
        f"{figure(output.rounding)}, spread {figure(output.spread)})  {output.verdict}"
    )


def coverage(report: ModelReport) -> str:
    total, result = report.dataset.rows_total, report.result
    rows = f"{result.rows:,}" + (f" of {total:,}" if total and total != result.rows else "")
    return f"{rows} rows in {result.poses} poses each"


def summary(report: ModelReport, places: dict[str, str]) -> str:
    """For the terminal. `places` hold more, by heading."""
    result = report.result
    lines = [("tested", coverage(report)), ("found", formats.wrapped(evidence(result)))]
    lines.append(("error", "\n".join(map(output_line, result.outputs))))
    if cost(result):
        lines.append(("cost", formats.wrapped(cost(result))))
    if depends(result):
        lines.append(
            ("worst", "\n".join(f"{figure(r.error)}  {r.where}" for r in result.worst[:3]))
        )
    lines += [("warning", formats.wrapped(each.message)) for each in result.warnings]
    indented = formats.beside_headings([*lines, *places.items()])
    return "\n".join([f"{name(report)}: {headline(result)}", action(result), *indented, ""])
