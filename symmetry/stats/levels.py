"""The lines that verdicts are drawn by. Imports nothing, so that a report's words can cite them."""

# Stricter than the usual 0.05, since a verdict is a public claim about someone else's data.
ALPHA = 0.01
# Either of the task test's two predictors can make a label informative, so they share the level.
TASK_ALPHA = ALPHA / 2
# The share of the level for the parts, and for the local scales. With all of it each, an audit of
# symmetric data would make some claim 3 times in 100.
SIDE_SHARE = 0.25
# Shares of the way from chance to the best possible m. The grades are a convention of ours.
STRONG, MODERATE = 0.6, 0.2
# With many rows a trifling t is significant, so the pose must also predict a fifth better.
INFORMATIVE_T = 1.2
# The task test splits the units into quarters, and each needs two.
MIN_UNITS = 8
# With fewer, a bias in a tenth of the units escapes the sample about 1 time in 20.
MIN_UNITS_FOR_ABSENCE = 30


def corrected(p_value: float, share: float) -> float:
    """Bonferroni's correction, for a test that was given this share of the level."""
    return min(1.0, p_value / share)


def strength(m: float, ceiling: float) -> float:
    return (m - 0.5) / (ceiling - 0.5) if ceiling > 0.5 else 0.0
