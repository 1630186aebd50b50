"""What a run's report asks about mail. docs/report.md gives the rules."""

import math
from collections.abc import Iterator

from fslab.analysis import latex, stats, text
from fslab.analysis.mail import data, datasets, post, rules
from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.mail.tables import OWN_DATASET
from fslab.analysis.run_report.model import Question, Reply
from fslab.runs.reading import Run

SECTOR_COST = 1.25
RAIDZ_SHARE = 0.8


def setting(run: Run, parameters: Parameters) -> Iterator[Reply]:
    """With 4 KiB sectors, against lz4, which is OpenZFS's default."""
    if not run.has("mail_predicted"):
        return
    rows = data.predicted(run).query("in_zfs and ashift == 12").set_index("compression")
    if {"lz4", data.ZSTD} <= set(rows.index):
        zstd, lz4 = rows.loc[data.ZSTD], rows.loc["lz4"]
        holds = lz4.space > zstd.space * (1 + parameters.tolerance)
        meaning = f"lz4's space, predicted for {data.release(zstd.zfs_version)}"
        advice, command = "Keep lz4, OpenZFS's default.", ""
        if holds:
            advice = (
                "Use zstd for new mail, but never in a pool that GRUB boots. Writing takes "
                f"{latex.rough(zstd.cpu / lz4.cpu)}× lz4's processor time."
            )
            command = "zfs set compression=zstd POOL/DATASET"
        yield Reply(holds, f"{zstd.space / lz4.space:.2f}×", meaning, "", advice, command)


def sectors(run: Run, _parameters: Parameters) -> Iterator[Reply]:
    """Measured if a pool had both sizes, and otherwise predicted."""
    sources = []
    if run.has("mail_sizes"):
        pools = data.sizes(run).groupby("zfs_version")
        sources += [(rows, f"measured on {data.release(str(version))}") for version, rows in pools]
    if run.has("mail_predicted"):
        sources.append((data.predicted(run), "predicted"))
    for rows, how in sources:
        space = rows.pivot_table("space", "compression", "ashift").reindex(columns=[9, 12]).dropna()
        for name in (name for name in (data.ZSTD, "gzip-5") if name in space.index):
            cost = space.loc[name, 12] / space.loc[name, 9]
            yield Reply(cost > SECTOR_COST, f"{cost:.1f}×", f"that of 512-byte ones, with {name} ({how})")
            return


def layout(run: Run, _parameters: Parameters) -> Iterator[Reply]:
    """Both survive two failures. The mail is as it is, and attachments show where the answer changes."""
    if not run.has("mail_map"):
        return
    mirror, raidz = datasets.RIVALS[2]
    space = datasets.by_mix(datasets.drawn(run).query("ashift == 12"), "layout")
    if {mirror, raidz} <= set(space) and space.index[0][0] == 0:
        shares = space[raidz] / space[mirror]
        holds, turn = shares.iloc[0] < RAIDZ_SHARE, datasets.falls_below(shares, RAIDZ_SHARE)
        meaning = f"the space, at {latex.rough(shares.index[0][1] / 1e3)} KB a message (predicted)"
        advice = "RAIDZ2 holds more of this mail, but serves far fewer reads at once than mirrors."
        if not holds:
            advice = "Use mirrors of three, which serve more reads at once"
            larger = f", unless messages average over about {turn / 1e3:.0f} KB"
            advice += ("" if math.isnan(turn) else larger) + "."
        if run.table("mail_map").corpus.iloc[0] != "own":
            advice += " `fslab zfs PATH` checks your own mail."
        yield Reply(holds, f"{shares.iloc[0]:.2f}×", meaning, "", advice)


def posts_choice(run: Run, parameters: Parameters) -> Iterator[Reply]:
    if not run.has("mail_times"):
        return
    for place, times in data.times(run).groupby("place"):
        scores = rules.Efficiencies.of_times(times)
        if leads := scores.leads(rules.ONE, "gzip-5", scores.settings[rules.ONE], parameters.confidence):
            rival = min(leads, key=lambda name: leads[name].value)
            holds = stats.all_of(*(lead.above(1) for lead in leads.values()))
            disk = OWN_DATASET if place == "dataset" else run.scratch_labels[0]
            yield Reply(holds, text.interval(leads[rival], "×", 2), f"the score of {rival}", disk)


def _posts_lead() -> str:
    rivals = [name for name in ("lzjb", *rules.GZIP) if name != "gzip-5"]
    return f"{min(post.lead(rules.ONE, 'gzip-5', rival, 0.95).value for rival in rivals):.2f}×"


QUESTIONS = (
    Question("Does zstd take clearly less space than lz4, with 4 KiB sectors?", setting),
    Question("Do 4 KiB sectors take a quarter more space?", sectors),
    Question("Does a RAIDZ2 of six save a fifth over a mirror of three?", layout),
    Question(
        "Does gzip-5 have the best ratio for its time?",
        posts_choice,
        _posts_lead(),
        True,
        timed_in=("times",),
    ),
)
