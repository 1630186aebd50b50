"""Labels, line styles and scales that the notebook's figures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from fslab.analysis import style
from fslab.analysis.choice import RunChoice
from fslab.analysis.enumeration.comparison import Comparison
from fslab.analysis.enumeration.data import WAY_NAMES
from fslab.runs.reading import Run
from fslab.runs.writing import CURRENT

WAYS = {way: name.replace(" ", "\n") for way, name in WAY_NAMES.items()}


def whose(run: Run) -> str:
    """What follows a label to mark the reader's run."""
    return " (yours)" * (run.name == CURRENT)


def tree(comparison: Comparison, experiment: str = "ageing") -> str:
    """The number of files in an experiment's tree, as a label."""
    return f"{comparison.select(experiment=experiment).files.max():,}{whose(comparison.run)}"


def line(comparison: Comparison, runs: RunChoice) -> dict[str, Any]:
    """A run's dashes, and the colour of its ratios. No file system has one of these colours."""
    if not comparison.modelled:
        return {"linestyle": "-.", "color": style.OLIVE}
    if comparison.run.name == CURRENT:
        return {"linestyle": ":", "color": style.ORANGE}
    if comparison.run.name == runs.text[0].name:
        return {"linestyle": "-", "color": style.CHARCOAL}
    return {"linestyle": "--", "color": style.GREY}


def plain_ticks(axis: Axis, unit: str = "") -> None:
    """Label a logarithmic axis with 1, 3, 10 and so on, in place of powers."""
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_major_formatter(StrMethodFormatter("{x:,g}" + unit))
    axis.set_minor_formatter(NullFormatter())


def ratio_scale(axes: Axes) -> None:
    """A logarithmic scale of ratios, with a line where the two times are equal."""
    axes.set_yscale("log")
    plain_ticks(axes.yaxis, "×")
    axes.axhline(1, color=style.GREY, linewidth=0.6)


def legend_beside(axes: Axes, title: str = "") -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.8, borderaxespad=0, title=title)
