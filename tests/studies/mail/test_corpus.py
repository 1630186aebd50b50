import functools
import http.server
import io
import shutil
import tarfile
import threading

import pytest

from fslab.studies.mail import corpus
from support.environment import missing

NAME = "00001." + "a" * 32


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The corpus's home page on loopback, with one message in each archive, and an empty cache."""
    for archive in corpus.ARCHIVES.values():
        with tarfile.open(tmp_path / f"{archive}.tar.bz2", "w:bz2") as tar:
            for name in (f"../folder/{NAME}", "folder/cmds"):
                member = tarfile.TarInfo(name)
                member.size = 4
                tar.addfile(member, io.BytesIO(b"mail"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("FSLAB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("PATH", str(tmp_path))  # which has no npm
        monkeypatch.setattr(corpus, "HOME", f"http://127.0.0.1:{server.server_port}")
        yield tmp_path
        server.shutdown()


def test_without_npm_it_comes_from_its_home_and_is_then_cached(home, monkeypatch):
    expected = {f"{group}/{NAME}.txt": b"mail" for group in corpus.ARCHIVES}
    monkeypatch.setattr(corpus, "SHA256", corpus.digest(expected))
    folder = corpus.spamassassin()
    assert {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")} == expected
    monkeypatch.setattr(corpus, "SOURCES", {})
    assert corpus.spamassassin() == folder


EXPECTED = {f"{group}/{NAME}.txt": b"mail" for group in corpus.ARCHIVES}
DAMAGE = {
    "a message deleted": lambda folder: (folder / f"spam-1/{NAME}.txt").unlink(),
    "a group deleted": lambda folder: shutil.rmtree(folder / "spam-2"),
    "a message altered": lambda folder: (folder / f"spam-1/{NAME}.txt").write_bytes(b"spam"),
    "the unconfirmed one altered": lambda folder: (folder / corpus.UNCONFIRMED).write_bytes(b"spam"),
    "a message added": lambda folder: (folder / f"spam-1/00002.{'b' * 32}.txt").write_bytes(b"mail"),
}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def fetched(home, monkeypatch):
    monkeypatch.setattr(corpus, "UNCONFIRMED", f"hard-ham-1/{NAME}.txt")
    monkeypatch.setattr(corpus, "SHA256", corpus.digest(EXPECTED))
    return corpus.spamassassin()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_corpus_is_refused_until_it_can_be_restored(fetched, damage, monkeypatch):
    DAMAGE[damage](fetched)
    assert not corpus.cached()
    with monkeypatch.context() as offline, pytest.raises(corpus.Unavailable):
        offline.setattr(corpus, "SOURCES", {})
        corpus.spamassassin()
    assert contents(corpus.spamassassin()) == EXPECTED


def test_a_stray_file_is_removed_without_the_network(fetched, monkeypatch):
    monkeypatch.setattr(corpus, "SOURCES", {})
    (fetched / ".DS_Store").write_bytes(b"not mail")
    assert contents(corpus.spamassassin()) == EXPECTED


def test_other_content_is_refused_and_not_kept(home, capsys):
    assert corpus.main() == 1
    assert "expected hash" in capsys.readouterr().err
    assert not corpus.cached()


def test_a_truncated_download_is_refused(home):
    archive = home / "20030228_spam.tar.bz2"
    archive.write_bytes(archive.read_bytes()[:60])
    with pytest.raises(corpus.Unavailable, match="its home page"):
        corpus.spamassassin()


def test_the_cached_corpus_is_whole():
    if not (folder := corpus.cached()):
        missing("the SpamAssassin corpus")
    messages = {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")}
    assert (len(messages), sum(map(len, messages.values()))) == (corpus.MESSAGES, corpus.BYTES)
    assert corpus.digest(messages) == corpus.SHA256
