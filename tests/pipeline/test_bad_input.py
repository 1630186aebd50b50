"""Bad input stops the pipeline with one message, before anything is written."""

import pytest

from fslab.volumes.loop import LoopImage
from support.pipeline import fslab

pytestmark = pytest.mark.pipeline


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("scael=smoke", "Did you mean scale?"),
        ("sudo=perhaps", "Bad value for sudo"),
        ("mail=no such mail", "no such mail"),
        ("mail=empty", "empty"),
        ("scratch=/no/such/folder", "does not exist"),
    ],
)
def test_one_message_and_nothing_written(setting, words, tmp_path, scratch_parent):
    (tmp_path / "empty").mkdir()
    output = fslab(tmp_path, "run", "--config", "scale=smoke", f"scratch={scratch_parent}", setting, status=2)
    assert words in output
    assert output.count("fslab: ") == 1
    assert not (tmp_path / "results").exists()
    assert not list(scratch_parent.iterdir())


@pytest.mark.root
def test_too_little_space(make_site, tmp_path):
    with LoopImage(make_site(), "tiny", 32 << 20) as tiny:
        output = fslab(tmp_path, "run", "--config", f"scratch={tiny.path}", status=2)
        assert "free.\nFree some space" in output
        assert not (tmp_path / "results").exists()
