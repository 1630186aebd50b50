"""A tree that is too large to read: how much is read, and whether the interval still covers."""

import random

import numpy as np
import pytest
from scipy import stats

from fslab.zfsmodel.estimate import CONFIDENCE
from fslab.zfsmodel.settings import Raidz

LIMIT = 2_000_000
SETTINGS = ["off", "lz4", "gzip-1"]
POOL = {"ashifts": (12,), "recordsize": 16384, "raidz": Raidz(2, 6), "specials": (4096,)}
SAMPLED = {"exact": False, "read_bytes": LIMIT, "sample_bytes": 100_000}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """About 25 MB: files of every size, whose stretches are noise, text or zeros."""
    folder = tmp_path_factory.mktemp("mixed")
    generator = random.Random(0)

    def stretch(length):
        noise = generator.randbytes(length)
        return generator.choice(
            [noise, bytes(length), noise[: length // 2].hex().encode(), noise[:64] * (length // 64)]
        )

    for number in range(400):
        lengths = [int(generator.lognormvariate(9, 1.5)) + 64 for _ in range(generator.randint(1, 4))]
        (folder / f"{number:03}").write_bytes(b"".join(map(stretch, lengths)))
    return folder


def test_the_interval_covers_when_a_tenth_is_read(predicted_quickly, mixed):
    exact = predicted_quickly(mixed, SETTINGS, **POOL).rows
    runs = [predicted_quickly(mixed, SETTINGS, seed=seed, **POOL, **SAMPLED) for seed in range(100)]
    assert exact[0]["input_bytes"] > 10 * LIMIT
    assert max(run.passes[0]["read_bytes"] for run in runs) < 1.1 * LIMIT
    assert all(run.rows[0] == exact[0] for run in runs), "`off` needs no sample"
    for index, truth in list(enumerate(exact))[1:]:
        rows = [run.rows[index] for run in runs]
        hits = sum(row["used_low"] <= truth["used_bytes"] <= row["used_high"] for row in rows)
        assert stats.binomtest(hits, len(rows), CONFIDENCE, alternative="less").pvalue > 0.005
        assert not any(row["exact"] for row in rows)
        for key in ("used_bytes", "disk_bytes", "special_bytes", "compressratio"):
            assert np.mean([row[key] for row in rows]) == pytest.approx(truth[key], rel=0.03)
        assert np.median([row["used_high"] - row["used_low"] for row in rows]) < 0.5 * truth["used_bytes"]


def test_recordsizes_share_the_limit(predicted, mixed):
    passes = predicted(mixed, SETTINGS, recordsizes=(4096, 16384, 32768), **SAMPLED).passes
    assert 0.5 * LIMIT < sum(each["read_bytes"] for each in passes) < 1.1 * LIMIT


def test_exact_reads_everything_whatever_the_limit(predicted_quickly, mixed):
    prediction = predicted_quickly(mixed, ["lz4"], read_bytes=LIMIT)
    assert prediction.passes[0]["read_bytes"] == prediction.rows[0]["input_bytes"]


def test_the_interval_covers_when_few_large_records_are_sampled(predicted_quickly, real_mail, tmp_path):
    generator = random.Random(0)
    text = b"".join(path.read_bytes() for path in sorted(real_mail.glob("*/*")))
    with open(tmp_path / "long", "wb") as file:
        for start in range(0, len(text), 400_000):
            file.write(text[start : start + 400_000] + generator.randbytes(generator.randrange(900_000)))

    def row(**request):
        return predicted_quickly(
            tmp_path, ["zstd-fast-1"], ashifts=(12,), recordsize=1 << 19, **request
        ).rows[0]

    truth = row()["used_bytes"]
    rows = [row(exact=False, sample_bytes=100_000, seed=seed) for seed in range(20)]
    hits = sum(each["used_low"] <= truth <= each["used_high"] for each in rows)
    assert not rows[0]["exact"]
    assert stats.binomtest(hits, len(rows), CONFIDENCE, alternative="less").pvalue > 0.005
