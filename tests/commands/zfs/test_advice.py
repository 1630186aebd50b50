import pytest

from fslab.commands.zfs.advice import recommend


def rows(**settings):
    """Each setting is (space, CPU seconds)."""
    return [
        {
            "compression": name,
            "used_bytes": used,
            "compress_seconds": seconds,
            "decompress_seconds": 0,
            "in_zfs": name != "lzma",
        }
        for name, (used, seconds) in settings.items()
    ]


@pytest.mark.parametrize(
    ("settings", "choice", "words"),
    [
        (
            rows(lz4=(140, 1), zstd=(104, 3), gzip=(100, 9)),
            "zstd",
            "gzip, would save 3.8% more for 3.0 times",
        ),
        (rows(lz4=(140, 1), zstd=(104, 9), gzip=(100, 3)), "gzip", "least CPU time"),
        (rows(lz4=(140, 1), zstd=(106, 3), gzip=(100, 9)), "gzip", "over 5% more space"),
        (rows(off=(100, 0), lz4=(100, 1), gzip=(99, 9)), "lz4", "default"),
        (rows(off=(100, 0), gzip=(99, 9)), "off", "would save 1.0% more."),
        (rows(lz4=(140, 1), gzip=(100, 9), lzma=(50, 2)), "gzip", "over 5% more space"),
    ],
)
def test_advice_follows_the_numbers(settings, choice, words):
    advice = recommend(settings)
    assert advice.compression == choice
    assert words in advice.reason


def test_one_setting_is_no_choice():
    assert recommend(rows(gzip=(100, 9), lzma=(50, 2))) is None
