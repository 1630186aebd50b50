import pytest

from fslab.commands.zfs.advice import recommend
from fslab.commands.zfs.workloads import WORKLOADS


def rows(**settings):
    """Each setting is (space, CPU seconds)."""
    return [
        {
            "compression": name,
            "used_bytes": used,
            "compress_seconds": seconds,
            "decompress_seconds": 0,
        }
        for name, (used, seconds) in settings.items()
    ]


@pytest.mark.parametrize(
    ("settings", "workload", "choice", "words"),
    [
        (
            rows(lz4=(130, 1), zstd=(104, 3), gzip=(100, 9)),
            "general",
            "zstd",
            "zstd takes 20.0% less space than lz4, for 3.0 times the CPU time. gzip would take 3.8% less",
        ),
        (rows(lz4=(125, 1), zstd=(104, 9), gzip=(100, 3)), "mail", "gzip", "20.0% less space than lz4"),
        (rows(lz4=(125, 1), zstd=(106, 3), gzip=(100, 9)), "general", "gzip", "for 9.0 times"),
        (rows(off=(100, 0), lz4=(100, 1), gzip=(99, 9)), "general", "lz4", "default"),
        (rows(off=(100, 0), gzip=(99, 9)), "general", "off", "1.0% less space than off."),
        (rows(lz4=(200, 1), zstd=(100, 3)), "postgresql", "lz4", "zstd would take 50.0% less"),
        (rows(gzip=(100, 9)), "vm", "gzip", ""),
    ],
)
def test_advice_follows_the_numbers_and_the_workload(settings, workload, choice, words):
    advice = recommend(settings, WORKLOADS[workload])
    assert advice.row["compression"] == choice
    assert words in advice.reason
