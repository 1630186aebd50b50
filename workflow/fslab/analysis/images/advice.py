"""Which image type and band size to choose. Only a Mac's results advise on Apple's formats."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from fslab.analysis import latex, stats
from fslab.analysis.images import tables
from fslab.analysis.images.data import DEFAULT_BAND, ENCRYPTED, SYSTEMS, Setting, mebibytes, settings
from fslab.analysis.images.parameters import Parameters
from fslab.analysis.run_report.model import Section
from fslab.runs.reading import Run

HDIUTIL_TYPES = {
    "UDRW": ("UDIF", "dmg"),
    "UDSP": ("SPARSE", "sparseimage"),
    "UDSB": ("SPARSEBUNDLE", "sparsebundle"),
}
HDIUTIL_FILESYSTEMS = {"apfs": "APFS", "hfsplus": "HFS+J"}

FILESYSTEMS = {"apfs": "APFS", "hfsplus": "HFS+"}
DESCRIPTIONS = {
    "UDRW": "a plain read-write image",
    "UDSP": "a sparse image",
    "UDSB": "a sparse bundle",
    "ASIF": "Apple's sparse image format",
    "raw": "a flat image",
    "md": "a flat image",
    "qcow2": "a growing image",
    "bands": "a banded image",
}


@dataclass(frozen=True)
class Advice:
    """`formats` has the fastest first, and then all that are within noise of it.

    `band_size` is None unless a size beats the default. `command` is None off a Mac.
    """

    formats: list[str]
    band_size: int | None
    command: str | None


def image_speeds(setting: Setting, write_share: float, encrypted: bool) -> dict[str, pd.Series]:
    """The speed on the mix of each kind of image that may be ranked, by repetition."""
    mixed = setting.mixed_speeds(write_share)
    apart = ("host", *setting.odd_drivers)
    return {
        kind: mixed[kind] for kind in mixed if kind not in apart and kind.endswith(ENCRYPTED) == encrypted
    }


def fastest_kinds(setting: Setting, confidence: float, write_share: float, encrypted: bool) -> list[str]:
    """The contenders among the images, for work in which `write_share` of the bytes are written."""
    return stats.contenders(image_speeds(setting, write_share, encrypted), confidence)


def better_band_size(setting: Setting, confidence: float) -> int | None:
    """The fastest band size that beats the default at every capacity."""
    sweeps = [rates for rates in setting.band_rates().values() if DEFAULT_BAND in rates]
    sizes = sorted(set.intersection(*map(set, sweeps)) - {DEFAULT_BAND}) if sweeps else []
    level = stats.corrected(confidence, len(sizes))
    gains = {
        size: [stats.ratio(rates[size], rates[DEFAULT_BAND], level) for rates in sweeps] for size in sizes
    }
    winners = [size for size in sizes if all(gain.above(1) for gain in gains[size])]
    return max(winners, key=lambda size: min(gain.value for gain in gains[size]), default=None)


def create_command(format: str, filesystem: str, encrypted: bool, band_size: int | None) -> str:
    """The command that makes an image of 100 GiB in one of Apple's formats."""
    if format == "ASIF":
        create = "diskutil image create --encrypt" if encrypted else "diskutil image create"
        return f"{create} blank --format ASIF --size {100 << 30} --volumeName Data Data.asif"
    kind, suffix = HDIUTIL_TYPES[format]
    options = " -encryption AES-256" if encrypted else ""
    if band_size and format == "UDSB":
        options += f" -imagekey sparse-band-size={band_size // 512}"
    inside = HDIUTIL_FILESYSTEMS[filesystem]
    return f"hdiutil create -size 100g -type {kind} -fs {inside}{options} -volname Data Data.{suffix}"


def advise(
    setting: Setting, confidence: float = 0.95, write_share: float = 0.5, encrypted: bool = False
) -> Advice | None:
    """None if fewer than two images were measured, so that there is nothing to choose between."""
    if sum(kind != "host" and kind.endswith(ENCRYPTED) == encrypted for kind in setting.speeds("read")) < 2:
        return None
    formats = [setting.names[kind] for kind in fastest_kinds(setting, confidence, write_share, encrypted)]
    if not formats:
        return None
    band_size = better_band_size(setting, confidence)
    best = formats[0].removesuffix(ENCRYPTED)
    native = setting.evidence == "native"
    return Advice(
        formats, band_size, create_command(best, setting.filesystem, encrypted, band_size) if native else None
    )


def _in_words(name: str) -> str:
    description = DESCRIPTIONS[name.removesuffix(ENCRYPTED)]
    return f"{name} ({description}, encrypted)" if name.endswith(ENCRYPTED) else f"{name} ({description})"


def _too_few(*samples: pd.Series) -> bool:
    return min(map(len, samples)) < stats.FEWEST_SAMPLES


def _on_format(setting: Setting, parameters: Parameters) -> Iterator[str]:
    confidence, share, names = parameters.confidence, parameters.write_share, setting.names
    speeds = image_speeds(setting, share, parameters.encrypted)
    wanted = "encrypted" if parameters.encrypted else "unencrypted"
    for kind in setting.odd_drivers:
        if kind.endswith(ENCRYPTED) == parameters.encrypted:
            yield f"{names[kind]} is not ranked, since another driver served it: {setting.drivers[kind]}."
    if not speeds:
        yield f"No {wanted} image was timed both writing and reading cold, so no format can be advised."
        return
    best, *others = sorted(speeds, key=lambda kind: speeds[kind].median(), reverse=True)
    work = f"{100 * share:g}% writes and {100 * (1 - share):g}% cold reads"
    if not others:
        yield f"There is no choice to make: the only {wanted} format timed was {_in_words(names[best])}."
    elif _too_few(*speeds.values()):
        yield (
            f"There are too few repetitions to say which format is fastest: that takes "
            f"{stats.FEWEST_SAMPLES} of each, and the default scale has enough. "
            f"So far {_in_words(names[best])} leads."
        )
    elif len(tied := fastest_kinds(setting, confidence, share, parameters.encrypted)) > 1:
        yield (
            f"Choose among {latex.listed([_in_words(names[kind]) for kind in tied])} on grounds other than "
            "speed: the first led, but the gap is within noise."
        )
    else:
        gain = stats.ratio(speeds[best], speeds[others[0]], stats.corrected(confidence, len(others)))
        yield (
            f"Use {_in_words(names[best])}: it was {latex.interval(gain, '×')} as fast as the next format, "
            f"{names[others[0]]}."
        )
    mixed = setting.mixed_speeds(share)
    speed = latex.interval(stats.median(speeds[best], confidence).scaled(1 / tables.MB), "MB/s")
    sentence = f"With {work}, {names[best]} ran at {speed}"
    if "host" in mixed:
        of_host = stats.ratio(speeds[best], mixed["host"], confidence).scaled(100)
        sentence += f", which is {latex.interval(of_host, '%', 2)} of the bare volume's speed"
    yield sentence + "."
    plain = best.removesuffix(ENCRYPTED)
    if plain in mixed and plain + ENCRYPTED in mixed:
        kept = stats.ratio(mixed[plain + ENCRYPTED], mixed[plain], confidence).scaled(100)
        yield f"Encrypted, {names[plain]} ran at {latex.interval(kept, '%', 2)} of its unencrypted speed."


def _on_band_size(setting: Setting, confidence: float) -> Iterator[str]:
    sweeps = [rates for rates in setting.band_rates().values() if DEFAULT_BAND in rates]
    if not any(len(rates) > 1 for rates in sweeps):
        return
    image, default = DESCRIPTIONS[setting.names["banded"]], mebibytes(DEFAULT_BAND)
    if size := better_band_size(setting, confidence):
        gain = min(rates[size].median() / rates[DEFAULT_BAND].median() for rates in sweeps)
        yield (
            f"In {image}, use bands of {mebibytes(size)}: at every capacity their median streaming rate was "
            f"at least {latex.number(gain)}× that of the default, {default}."
        )
    elif _too_few(*(samples for rates in sweeps for samples in rates.values())):
        yield f"There are too few repetitions to say whether any band size beats the default, {default}."
    else:
        yield f"In {image}, keep the default bands of {default}: no size clearly beat them at every capacity."


def sentences(setting: Setting, parameters: Parameters) -> list[str]:
    """What to choose in one setting, what it gains, and how far the evidence reaches."""
    if not setting.filesystem:
        return [
            "Only the bare volume was measured, so there is no format to choose. "
            "Images need a Mac, or root on Linux or FreeBSD (sudo=true)."
        ]
    found = [*_on_format(setting, parameters), *_on_band_size(setting, parameters.confidence)]
    if setting.evidence != "native":
        system = SYSTEMS[setting.run.system]
        found.append(
            f"These are images on {system}. To choose among Apple's formats, run this study on a Mac."
        )
    return found


def commands(setting: Setting, parameters: Parameters) -> list[str]:
    """The command that creates the advised image, on a Mac with enough repetitions to advise one."""
    advice = advise(setting, parameters.confidence, parameters.write_share, parameters.encrypted)
    speeds = image_speeds(setting, parameters.write_share, parameters.encrypted)
    return [advice.command] if advice and advice.command and not _too_few(*speeds.values()) else []


def _discarded(group: list[Setting]) -> Iterator[str]:
    # The bare volume's rows belong to every setting of a disk, and must be counted once.
    rows = pd.concat([setting.reads for setting in group])
    rows = rows[~rows.index.duplicated()]
    if left_out := rows[~rows["proved"]]["name"].value_counts().sort_index().to_dict():
        counts = latex.listed([f"{count:,} on {name}" for name, count in left_out.items()])
        yield f"Reads that failed their cache check are left out: {counts}."
    if unknown := int((rows["cache"] == "unknown").sum()):
        yield f"Reads that no counter could prove cold are kept: {unknown:,}."


def _section(disk: str, group: list[Setting], parameters: Parameters) -> Section:
    advice = []
    for setting in group:
        first, *rest = sentences(setting, parameters)
        inside = f"With {FILESYSTEMS[setting.filesystem]} inside the image: " if len(group) > 1 else ""
        advice += [inside + first, *rest]
    typed = [command for setting in group for command in commands(setting, parameters)]
    return Section(disk, advice, tables.of_disk(group, parameters.confidence), list(_discarded(group)), typed)


def sections(run: Run, parameters: Parameters) -> list[Section]:
    """One section for each scratch folder, in the order in which the reader gave them."""
    disks = groupby(settings(run), lambda setting: setting.location)
    return [_section(disk, list(group), parameters) for disk, group in disks]
