"""Which image type and band size to choose. Only a Mac's results advise on Apple's formats."""

from dataclasses import dataclass

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.images.data import DEFAULT_BAND, ENCRYPTED, Setting
from fslab.analysis.images.parameters import Parameters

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


def in_words(name: str) -> str:
    description = DESCRIPTIONS[name.removesuffix(ENCRYPTED)]
    return f"{name.removesuffix(ENCRYPTED)} ({description})"


def _too_few(*samples: pd.Series) -> bool:
    return min(map(len, samples)) < stats.FEWEST_SAMPLES


def commands(setting: Setting, parameters: Parameters) -> list[str]:
    """The command that creates the advised image, on a Mac with enough repetitions to advise one."""
    advice = advise(setting, parameters.confidence, parameters.write_share, parameters.encrypted)
    speeds = image_speeds(setting, parameters.write_share, parameters.encrypted)
    return [advice.command] if advice and advice.command and not _too_few(*speeds.values()) else []
