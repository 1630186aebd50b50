"""Which image type and band size to choose. Only a Mac's results advise on Apple's formats."""

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.images.data import DEFAULT_BAND, ENCRYPTED, Setting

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


def create_command(setting: Setting, kind: str, confidence: float) -> str:
    """The command that makes an image of 100 GiB, of a kind that was measured on a Mac."""
    format, encrypted = setting.names[kind].removesuffix(ENCRYPTED), kind.endswith(ENCRYPTED)
    if format == "ASIF":
        create = "diskutil image create --encrypt" if encrypted else "diskutil image create"
        return f"{create} blank --format ASIF --size {100 << 30} --volumeName Data Data.asif"
    type_name, suffix = HDIUTIL_TYPES[format]
    options = " -encryption AES-256" if encrypted else ""
    if format == "UDSB" and (band_size := better_band_size(setting, confidence)):
        options += f" -imagekey sparse-band-size={band_size // 512}"
    inside = HDIUTIL_FILESYSTEMS[setting.filesystem]
    return f"hdiutil create -size 100g -type {type_name} -fs {inside}{options} -volname Data Data.{suffix}"


def in_words(name: str) -> str:
    description = DESCRIPTIONS[name.removesuffix(ENCRYPTED)]
    return f"{name.removesuffix(ENCRYPTED)} ({description})"
