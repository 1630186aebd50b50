"""The frames, colours and panels behind the notebook's figures and tables. The notebook draws them."""

import math
import textwrap
from collections.abc import Iterable, Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fslab.analysis import disk, latex, style
from fslab.analysis.compression import data, model, post, sweep
from fslab.analysis.compression.parameters import Parameters
from fslab.runs.reading import Run

# Blue and red are HFS+ and APFS. gzip is ZFS's name for zlib.
_CODEC_COLOURS = {
    "plain": style.GREY,
    "zlib": style.ORANGE,
    "gzip": style.ORANGE,
    "zstd": style.GREEN,
    "lz4": style.PURPLE,
    "lzfse": style.SKY,
    "ditto": style.BROWN,
}


def codec_colours(names: Iterable[str]) -> dict[str, str]:
    """The colour of each method or codec, whatever its level."""
    return {name: _CODEC_COLOURS.get(name.partition("-")[0], style.PINK) for name in names}


def panel_for_each(runs: Sequence[Run]) -> tuple[Figure, list[tuple[Run, Axes]]]:
    """A figure with one titled panel for each run, all on the same scales."""
    size = (style.COLUMN * len(runs), 2.1)
    figure, grid = plt.subplots(1, len(runs), figsize=size, sharex=True, sharey=True, squeeze=False)
    panels = list(zip(runs, grid[0], strict=True))
    for run, axes in panels:
        axes.set_title(run.label)
    return figure, panels


def whole_decades(axes: Axes, values: pd.Series) -> None:
    """A logarithmic x axis from one power of ten to another, so that it always has two labels or more."""
    least, most = math.floor(math.log10(values.min())), math.floor(math.log10(values.max())) + 1
    axes.set(xscale="log", xlim=(10.0**least, 10.0**most))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)


def legend_below(axes: Axes) -> None:
    """Put a panel's legend under it, without the headings that seaborn makes of `line` and `dashes`."""
    entries = zip(*axes.get_legend_handles_labels(), strict=True)
    handles, labels = zip(*(entry for entry in entries if entry[1] not in ("line", "dashes")), strict=True)
    spacing = {"labelspacing": 0.1, "handlelength": 1.5, "columnspacing": 0.8, "handletextpad": 0.4}
    columns = 2 if max(map(len, labels)) <= 6 else 1
    axes.legend(
        handles, labels, loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=columns, fontsize=6, **spacing
    )


def fragment_curves(drive: disk.Disk) -> pd.DataFrame:
    """The greatest speed-up against the pieces of the plain PDF, as far as the published one."""
    return pd.DataFrame(
        {"Pieces lie": apart, "pieces": pieces, "gain": post.speedup_with_fragments(pieces, seconds)}
        for apart, seconds in post.seconds_per_fragment(drive).items()
        for pieces in (1, post.fragments_needed(seconds))
    )


def _central_gains(frame: pd.DataFrame) -> pd.DataFrame:
    about = ["run", "evidence", "source", "bytes"]
    medians = data.where(frame, "kind", "text").pivot_table("seconds", about, "method", "median")
    return (medians[data.PLAIN] / medians[data.zlib_method(frame)]).reset_index(name="value")


def modelled_gains(runs: Sequence[Run], parameters: Parameters) -> dict[str, pd.DataFrame]:
    """The speed-ups of text in the central case, on the modelled hard disk and SSD, by the disk's label."""
    disks = {textwrap.fill(parameters.drive.label, 26): model.on_hard_disk, "SSD": model.on_ssd}
    return {
        label: pd.concat([_central_gains(replayed(run, parameters)) for run in runs], ignore_index=True)
        for label, replayed in disks.items()
        if runs
    }


def timed_gains(run: Run, confidence: float) -> pd.DataFrame:
    """The speed-ups of text on the leading volume of each of a run's disks."""
    leading = [volumes[0].reads for volumes in data.disks(run).values() if len(volumes[0].reads)]
    gains = (
        data.speedups(data.where(pd.concat(leading), "kind", "text"), confidence)
        if leading
        else pd.DataFrame()
    )
    # A size with too few cold pairs for an interval would draw its outliers as a result.
    return gains.dropna(subset="low") if len(gains) and gains.low.notna().any() else gains


def traced_files(run: Run, parameters: Parameters) -> pd.DataFrame:
    """The post's files on each traced file system: their reads, and on HFS+ the modelled speed-up."""
    rows = []
    for source, frame in sorted(data.by_source(model.on_hard_disk(run, parameters)).items(), reverse=True):
        for file in (name for name in post.FILES if len(data.pairs(frame, name, "seeks"))):
            seeks, read = (data.pairs(frame, file, column).median() for column in ("seeks", "device_bytes"))
            on_hfsplus = frame.filesystem.iloc[0] == "hfsplus"
            rows.append(
                {
                    "File": f"{source}, {post.NAMES[file]}",
                    "Stored": frame.regime[(frame.file == file) & (frame.method != data.PLAIN)].iloc[0],
                    "Seeks": f"{seeks.plain:g} → {seeks.compressed:g}",
                    "KB read": f"{read.plain / 1e3:,.0f} → {read.compressed / 1e3:,.0f}",
                    "Speed-up": sweep.speedup(run, parameters, file) if on_hfsplus else None,
                }
            )
    return pd.DataFrame(rows)


def distance_label(distance: float, parameters: Parameters) -> str:
    """A distance of the sweep, in whole GB."""
    return f"{distance * parameters.drive.capacity / 1e9:.0f}" if distance else "traced"


def sign_counts(run: Run, parameters: Parameters) -> pd.DataFrame:
    """The variants of the disk on which all the post's signs hold, by overlap and cache against distance."""
    signs = sweep.signs(sweep.gains(run, parameters))
    counts = signs[signs.launch == 0].pivot_table("all", ["overlap", "cached"], "distance", "sum")
    rows = [(overlap, cached) for overlap in (True, False) for cached in sweep.NODES_READ]
    labels = [f"{'overlapped' if overlap else 'in turn'}, {cached}" for overlap, cached in rows]
    distances = [distance_label(distance, parameters) for distance in sweep.DISTANCES]
    return counts.loc[rows].set_axis(labels).set_axis(distances, axis="columns")


def break_even_speeds(runs: Iterable[Run], confidence: float) -> pd.DataFrame:
    """The break-even disk `speed`, in MB/s, of each codec on each kind of content that it shrinks."""
    rates = pd.concat(data.break_even(run, confidence).assign(run=run.name) for run in runs)
    rates = rates[rates.saving > 0.01]
    return rates.assign(
        content=rates.kind.map(data.KINDS), speed=[each.value / 1e6 for each in rates.break_even]
    )


def codec_table(speeds: pd.DataFrame) -> pd.DataFrame:
    """One run's rows of `break_even_speeds` for text and the PDF, with rates in MB/s."""
    shown = speeds[speeds.kind.isin(["text", "pdf"])]
    return pd.DataFrame(
        {
            "Codec": shown.codec + ", " + shown.content,
            "Saved": [f"{saved:.0%}" for saved in shown.saving],
            "Encode": [round(rate.value / 1e6) for rate in shown.encode],
            "Decode": [round(rate.value / 1e6) for rate in shown.decode],
            "Break-even": [latex.interval(speed.scaled(1e-6), digits=2) for speed in shown.break_even],
        }
    )


def large_copies(run: Run) -> pd.DataFrame:
    """The seeded copies of 100 KB and more on the leading volume of each disk, with their `File` in words."""
    copies = pd.concat(volumes[0].copies for volumes in data.disks(run).values())
    large = copies[(copies.bytes >= 100_000) & (copies.kind != data.OWN)].sort_values(["bytes", "kind"])
    sizes = large.bytes.map(latex.size)
    return large.assign(
        File=[f"{data.KINDS[kind]}, {size}" for kind, size in zip(large.kind, sizes, strict=True)]
    )


def costs(run: Run, confidence: float) -> pd.DataFrame:
    """What each method saves on the larger files, and its time to read, write and change them."""
    rows = []
    for source, copies in data.by_source(large_copies(run)).items():
        reads = data.where(data.timed(run), "source", source)
        for _, forms in copies[copies.method != data.PLAIN].groupby(["bytes", "file", "method"]):
            file, method = forms.file.iloc[0], forms.method.iloc[0]
            rows.append(
                {
                    "Volume": forms.label.iloc[0],
                    "File": forms.File.iloc[0],
                    "Method": method,
                    "Saved": f"{data.saving(copies, file, method):.0%}",
                    "Read (× speed)": data.speedup(reads, file, confidence, method),
                    "Write (× time)": data.cost(copies, file, "write_seconds", confidence, method),
                    "Change (× time)": data.cost(copies, file, "change_seconds", confidence, method),
                    "Codec": forms.codec.mode().iloc[0],
                    "After a change": forms.codec_after_change.mode().iloc[0],
                }
            )
    return pd.DataFrame(rows)
