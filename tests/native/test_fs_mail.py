"""Delivery, reading back and synthetic mail."""

import mailbox
import statistics
import zlib
from itertools import pairwise

import pytest

from fslab.analysis.claims import published
from fslab.studies.mail import corpus
from support.environment import missing


def texts(folder):
    return [path.read_bytes() for path in sorted(folder.glob("*/*"))]


def test_delivery_makes_a_maildir_with_the_same_mail(fs_mail, tmp_path):
    fs_mail("synth", "--messages=20", tmp_path / "mail")
    report = fs_mail("deliver", tmp_path / "mail", tmp_path / "box", "true")
    box = mailbox.Maildir(tmp_path / "box", create=False)
    assert sorted(map(box.get_bytes, box.keys())) == sorted(texts(tmp_path / "mail"))
    assert not list((tmp_path / "box/tmp").iterdir())
    assert fs_mail("check", tmp_path / "box")["checksum"] == fs_mail("check", tmp_path / "mail")["checksum"]
    assert (
        fs_mail("read", tmp_path / "box")["bytes"]
        == report["bytes"]
        == sum(map(len, texts(tmp_path / "mail")))
    )


def test_the_checksum_notices_any_damage(fs_mail, put, tmp_path):
    a, b = b"12345678" + b"a" * 8, b"87654321" + b"b" * 8
    variants = [[a, b], [a], [a, b, b""], [a, b + b"\0"], [a, b[:-1] + b"c"], [a[:8] + b[8:], b[:8] + a[8:]]]
    folders = [
        put(tmp_path / str(n), dict(zip("xyz", mail, strict=False))) for n, mail in enumerate(variants)
    ]
    assert len({fs_mail("check", folder)["checksum"] for folder in folders}) == len(variants)


def test_synthetic_mail_is_seeded(fs_mail, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        fs_mail("synth", "--messages=50", f"--seed={seed}", tmp_path / name)
    assert texts(tmp_path / "a") == texts(tmp_path / "b") != texts(tmp_path / "c")


@pytest.fixture
def synthetic(fs_mail, tmp_path):
    fs_mail("synth", "--messages=2500", "--seed=7", tmp_path / "mail")
    return texts(tmp_path / "mail")


def test_synthetic_mail_has_the_sizes_in_the_post(synthetic):
    post = published("mail")["corpus"]
    assert statistics.median(map(len, synthetic)) == pytest.approx(post["median_bytes"], rel=0.01)
    assert statistics.mean(map(len, synthetic)) == pytest.approx(post["bytes"] / post["messages"], rel=0.001)


def test_synthetic_mail_compresses_like_the_real_corpus(synthetic):
    if not corpus.cached():
        missing("the SpamAssassin corpus")

    def ratios(messages):
        edges = (0, 2000, 4000, 8000, 32000, 1 << 30)
        classes = [[text for text in messages if low <= len(text) < high] for low, high in pairwise(edges)]
        return [sum(map(len, each)) / sum(len(zlib.compress(text, 5)) for text in each) for each in classes]

    assert ratios(synthetic) == pytest.approx(ratios(texts(corpus.cached())), rel=0.04)


@pytest.mark.parametrize("command", ["stage", "deliver"])
def test_nothing_is_written_inside_the_mail(programs, fs_mail, tmp_path, command):
    fs_mail("synth", "--messages=3", tmp_path / "mail")
    done = programs.attempt("fs-mail", command, tmp_path / "mail", tmp_path / "mail/copy")
    assert "is inside" in done.stderr
    assert not (tmp_path / "mail/copy").exists()
