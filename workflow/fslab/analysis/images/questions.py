"""What a run's report asks about disk images. docs/report.md gives the rules."""

from collections.abc import Iterator
from functools import partial

from fslab.analysis import latex, stats, text
from fslab.analysis.images import advice, post, served
from fslab.analysis.images.data import DEFAULT_BAND, ENCRYPTED, Setting, mebibytes, settings
from fslab.analysis.images.parameters import Parameters
from fslab.analysis.run_report.model import Question, Reply
from fslab.runs.reading import Run

WORTHWHILE_GAIN = 1.25
BANDS_LEAD = 1.5


def _inside(setting: Setting) -> str:
    others = {each.filesystem for each in settings(setting.run)} - {setting.filesystem}
    return f", with {advice.FILESYSTEMS[setting.filesystem]} inside" if others - {""} else ""


def _mix(setting: Setting, parameters: Parameters) -> tuple[float, str]:
    """The share of writes to judge by, and what to add to the answer if it is not the notebook's."""
    if set(setting.speeds("read")) - {"host"}:
        return parameters.write_share, ""
    return 1, ", for writes alone (no read was cold)"


def sparse_bundle(encrypted: bool, run: Run, parameters: Parameters) -> Iterator[Reply]:
    """Against the fastest other format, on the notebook's mix of writes and cold reads. It needs a Mac."""
    for setting in (each for each in settings(run) if each.evidence == "native"):
        write_share, caveat = _mix(setting, parameters)
        speeds = advice.image_speeds(setting, write_share, encrypted)
        order = sorted(speeds, key=lambda kind: speeds[kind].median(), reverse=True)
        bundle, names = "banded" + (ENCRYPTED if encrypted else ""), setting.names
        if bundle not in speeds or len(speeds) < 2:
            continue
        level = stats.corrected(parameters.confidence, len(speeds) - 1)
        rival = next(kind for kind in order if kind != bundle)
        gain = stats.ratio(speeds[bundle], speeds[rival], level)
        leads = stats.ratio(speeds[order[0]], speeds[order[1]], level).above(WORTHWHILE_GAIN)
        words = command = ""
        if encrypted == parameters.encrypted and leads is not None:
            words = "No format is clearly the fastest, so choose on other grounds."
            if leads:
                words = f"Use {advice.in_words(names[order[0]])}, and measure again after upgrading macOS."
                command = advice.create_command(setting, order[0], parameters.confidence)
        figure = text.interval(gain, "×", 2)
        meaning = f"as fast as {names[rival]}{_inside(setting)}{caveat}"
        yield Reply(gain.above(WORTHWHILE_GAIN), figure, meaning, setting.location, words, command)


def cost_of_the_image(run: Run, parameters: Parameters) -> Iterator[Reply]:
    """Asked where there is one format, and so no choice."""
    for setting in settings(run):
        write_share, caveat = _mix(setting, parameters)
        mixed = setting.mixed_speeds(write_share)
        speeds = advice.image_speeds(setting, write_share, parameters.encrypted)
        if len(speeds) == 1 and "host" in mixed:
            ((kind, own),) = speeds.items()
            share = stats.ratio(own, mixed["host"], parameters.confidence)
            meaning = f"its speed, with {setting.names[kind]}{caveat}"
            yield Reply(share.above(0.5), text.interval(share, "×", 2), meaning, setting.location)


def band_size(run: Run, parameters: Parameters) -> Iterator[Reply]:
    for setting in settings(run):
        sweeps = [
            rates for rates in setting.band_rates().values() if DEFAULT_BAND in rates and len(rates) > 1
        ]
        if sweeps and min(len(each) for rates in sweeps for each in rates.values()) >= stats.FEWEST_SAMPLES:
            size = advice.better_band_size(setting, parameters.confidence)
            gain = min(
                rates[size or DEFAULT_BAND].median() / rates[DEFAULT_BAND].median() for rates in sweeps
            )
            meaning = f"is the best size{_inside(setting)}"
            meaning += f", and streams at least {latex.number(gain)}× as fast" if size else ""
            yield Reply(size is not None, mebibytes(size or DEFAULT_BAND), meaning, setting.location)


def bands_alone(run: Run, parameters: Parameters) -> Iterator[Reply]:
    if run.has(served.BANDING):
        writes = served.transfers(run, "write")
        if {"bands", "served"} <= set(writes.format):
            gain = served.speed_ratio(writes, "bands", "served", parameters.confidence)
            meaning = "a flat file's speed, on Linux (only a Mac can rank Apple's formats)"
            yield Reply(gain.above(BANDS_LEAD), text.interval(gain, "×", 2), meaning)


POSTS_LEAD = f"{latex.rough(post.speeds().write['banded'] / post.speeds().write['flat'])}× a flat image"

QUESTIONS = (
    Question(
        "Do a sparse bundle's bands by themselves make writing much faster?",
        bands_alone,
        f"{POSTS_LEAD}, on a Mac",
        timed_in=("banding",),
    ),
    Question(
        "Is a sparse bundle a quarter faster than every other format?",
        partial(sparse_bundle, False),
        POSTS_LEAD,
        True,
        timed_in=("transfer",),
    ),
    Question("Is it, when all are encrypted?", partial(sparse_bundle, True), timed_in=("transfer",)),
    Question(
        "Does an image keep half of the bare volume's speed?", cost_of_the_image, timed_in=("transfer",)
    ),
    Question("Does another size of band beat the default?", band_size, timed_in=("bands",)),
)
