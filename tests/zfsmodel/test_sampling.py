"""The sampled estimate and its interval."""

import random
import struct

import numpy as np
import pytest
from scipy import stats

from fslab.zfsmodel.estimate import CONFIDENCE, estimate_total

SETTINGS = ["gzip-1", "zstd-4"]
SAMPLED = {"exact": False, "sample_bytes": 300_000}


def covers_enough(hits):
    """False only if so few hits would be very unlikely at the stated confidence."""
    return stats.binomtest(sum(hits), len(hits), CONFIDENCE, alternative="less").pvalue > 0.005


def test_interval_covers_the_exact_answer_on_real_mail(sized_quickly, real_mail):
    folder = real_mail / "spam-2"
    exact = sized_quickly(folder, SETTINGS)
    runs = [sized_quickly(folder, SETTINGS, seed=seed, **SAMPLED) for seed in range(80)]
    for key, row in exact.items():
        truth = row["used_bytes"]
        rows = [run[key] for run in runs]
        assert not any(row["exact"] for row in rows)
        assert covers_enough([row["used_low"] <= truth <= row["used_high"] for row in rows])
        assert np.mean([row["used_bytes"] for row in rows]) == pytest.approx(truth, rel=0.002)
        assert np.median([row["used_high"] - row["used_low"] for row in rows]) < 0.05 * truth


@pytest.mark.parametrize("share_off", [0.002, 0.02, 0.3])
def test_interval_covers_when_few_or_many_blocks_defy_the_guess(share_off):
    generator = np.random.default_rng(0)
    guess = 4096.0 * generator.integers(2, 6, 20_000)
    guesses = np.column_stack([guess, 2 * guess + 4096])
    sizes = guess - 4096 * (generator.random(len(guess)) < share_off)
    chances = generator.uniform(0.01, 0.04, len(guess))
    estimates = []
    for _ in range(600):
        drawn = generator.random(len(guess)) < chances
        estimates.append(
            estimate_total(
                sizes[drawn], guesses[drawn], chances[drawn], guesses.sum(0), np.full(drawn.sum(), 4096.0)
            )
        )
    assert covers_enough([found.low <= sizes.sum() <= found.high for found in estimates])
    spread = np.std([found.value for found in estimates])
    assert np.median([found.high - found.low for found in estimates]) < 12 * spread


def test_interval_covers_logs_with_one_rare_file(sized_quickly, tmp_path):
    generator = random.Random(0)
    log = b"".join(
        b"00:%02d:%02d app[1]: GET /health 200 OK\n" % (n // 3600, n // 60 % 60) for n in range(30000)
    )
    (tmp_path / "log").write_bytes(log[: 1 << 20] * 64)
    floats = [struct.pack("f", generator.random()) for _ in range(1000)]
    (tmp_path / "column").write_bytes(b"".join(generator.choices(floats, k=1 << 16)))

    def row(**request):
        return sized_quickly(tmp_path, ["gzip-6"], ashifts=(12,), recordsize=1 << 15, **request)["gzip-6", 12]

    truth = row()["used_bytes"]
    rows = [row(seed=seed, **SAMPLED) for seed in range(20)]
    assert covers_enough([each["used_low"] <= truth <= each["used_high"] for each in rows])


def test_a_seed_gives_one_answer(sized, real_mail):
    folder = real_mail / "spam-2"
    first, again, other = (sized(folder, SETTINGS, seed=seed, **SAMPLED) for seed in (1, 1, 2))
    assert first == again != other


def test_quick_settings_are_never_sampled(sized_quickly, ham):
    quick = ["off", "zle", "lz4", "zstd-1", "zstd-3"]
    sampled = sized_quickly(ham, [*quick, "gzip-6"], **SAMPLED)
    assert sized_quickly(ham, quick).items() < sampled.items()


@pytest.mark.parametrize("zeros", [0, 60 << 20])
def test_an_archive_of_holes_has_nothing_to_sample(sized, tmp_path, zeros):
    with open(tmp_path / "sparse", "wb") as file:
        file.write(bytes(zeros))
        file.truncate(100 << 20)
    row = sized(tmp_path, ["zstd-19"], repetitions=1, **SAMPLED)["zstd-19", 12]
    assert (row["data_bytes"], row["exact"], row["compress_seconds"]) == (0, not zeros, None)
    assert row["used_low"] == row["used_high"] < 200_000
