"""The cold-cache proof, on this machine's own disk."""

import pytest

SIZE = 3_000_000


@pytest.fixture
def sample(tools, tmp_path):
    made = tools("fs-sample", "make", "--kind=compressed", f"--size={SIZE}", tmp_path / "file")
    if not tools("fs-read", "--cold", tmp_path / "file")["read_bytes"]:
        pytest.skip("the temporary folder is not on a device that counts reads")
    return tmp_path / "file", made


def test_a_cold_read_carries_its_proof(tools, sample):
    path, made = sample
    row = tools("fs-read", "--cold", path)
    assert row["cold"]
    assert row["read_bytes"] >= SIZE
    assert (row["bytes"], row["checksum"]) == (SIZE, made["checksum"])


@pytest.mark.parametrize("options", [[], ["--warm"]])
def test_a_warm_read_is_caught(tools, sample, options):
    row = tools("fs-read", *options, sample[0])
    assert row["cold"] is False
    assert row["read_bytes"] < SIZE / 10


def test_a_read_of_too_few_bytes_is_not_cold(tools, sample):
    assert tools("fs-read", "--cold", f"--stored={2 * SIZE}", sample[0])["cold"] is False


def test_the_checksum_notices_one_changed_byte(tools, tmp_path):
    made = tools("fs-sample", "make", "--size=300001", tmp_path / "file")
    with (tmp_path / "file").open("r+b") as file:
        file.seek(300000)
        file.write(b"\0")
    assert tools("fs-read", tmp_path / "file")["checksum"] != made["checksum"]


def test_bad_input_is_named(tools, tmp_path):
    assert "absent: No such file" in tools.refusal("fs-read", tmp_path / "absent")
    assert "not a regular file" in tools.refusal("fs-read", tmp_path)
    assert "choose one" in tools.refusal("fs-read", "--cold", "--warm", tmp_path)
