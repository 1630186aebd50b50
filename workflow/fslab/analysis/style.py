"""One look for every figure: drawn at its printed size, in colours that all readers can tell apart."""

from collections.abc import Iterable
from itertools import accumulate
from typing import cast

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.container import ErrorbarContainer
from matplotlib.lines import Line2D

# The paper's column and text widths, in inches.
COLUMN = 3.35
WIDE = 7.0

# The least distance between two labels of lines, as a share of the axes' height.
LABEL_GAP = 0.085

PALETTE: list[str] = sns.color_palette("colorblind").as_hex()
BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = PALETTE

# For series that are neither a file system nor a codec, since those take the palette's colours.
CHARCOAL, OLIVE, VIOLET = "#444444", "#8a8a00", "#6a3d9a"

# A name takes the colour of the first of these words that it contains.
SYSTEMS = {
    "published": "#222222",
    "apfs": RED,
    "hfs": BLUE,
    "ext4": GREEN,
    "btrfs": PURPLE,
    "ufs": BROWN,
    "zfs": SKY,
    "xfs": "#b8a800",
}


def use() -> None:
    """Apply the style. Call it once, at the top of a notebook."""
    # The user's matplotlibrc must not change the paper.
    matplotlib.rcdefaults()
    sizes = ("font.size", "axes.labelsize", "axes.titlesize", "legend.title_fontsize")
    small = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize")
    sns.set_theme(
        context="paper",
        style="ticks",
        palette=PALETTE,
        rc={
            **dict.fromkeys(sizes, 7.5),
            **dict.fromkeys(small, 7),
            "font.family": "DejaVu Sans",
            "figure.figsize": (COLUMN, 2.1),
            "figure.dpi": 150,
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.6,
            "legend.frameon": False,
            "lines.markersize": 3.5,
            "pdf.fonttype": 42,
        },
    )


def palette(names: Iterable[str]) -> dict[str, str]:
    """A distinct colour for each name, and the same one for the same file system in every figure."""
    colours: dict[str, str] = {}
    distinct = list(dict.fromkeys(names))
    for name in distinct:
        own = next((colour for word, colour in SYSTEMS.items() if word in str(name).lower()), None)
        if own and own not in colours.values():
            colours[name] = own
    spare = [colour for colour in PALETTE if colour not in colours.values()] or PALETTE
    others = [name for name in distinct if name not in colours]
    return colours | {name: spare[index % len(spare)] for index, name in enumerate(others)}


def _points(line: Line2D) -> np.ndarray:
    return np.asarray(line.get_xydata())


def label_lines(axes: Axes) -> None:
    """In place of a legend, put each line's label beside the axes, at the height where the line ends."""
    handles, labels = axes.get_legend_handles_labels()
    if legend := axes.get_legend():
        legend.remove()
    drawn = {to_hex(line.get_color()): line for line in axes.lines if len(_points(line)) > 1}
    axes.get_ylim()  # Reading the limits settles them.
    ends = []
    for handle, label in zip(handles, labels, strict=True):
        line = cast(Line2D, handle.lines[0] if isinstance(handle, ErrorbarContainer) else handle)
        colour = to_hex(line.get_color())
        last = _points(line if len(_points(line)) else drawn[colour])[-1]  # seaborn labels an empty line.
        ends.append(((axes.transScale + axes.transLimits).transform(last)[1], label, colour))
    ends.sort(key=lambda end: end[0])
    places = list(accumulate((end[0] for end in ends), lambda below, own: max(own, below + LABEL_GAP)))
    excess = max([0.0, *(place - 1 for place in places)])
    for place, (_, label, colour) in zip(places, ends, strict=True):
        axes.text(1.02, place - excess, label, color=colour, size=7, va="center", transform=axes.transAxes)


def literal(label: str) -> str:
    """A user's label, safe to draw: matplotlib would read dollar signs as mathematics."""
    return label.replace("$", r"\$")
