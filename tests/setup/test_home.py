"""A home folder that cannot be written. tests/pipeline/test_kept.py builds the paper with one."""

import os

import pytest

from fslab.errors import UserError
from fslab.runtime import home, paths


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": "/dev/null/home"})
    return os.environ


def test_an_ordinary_home_is_left_in_use(environment, tmp_path):
    environment |= {"HOME": str(tmp_path), "FSLAB_CACHE": str(tmp_path / "cache")}
    before = dict(environment)
    home.redirect_writes()
    assert environment == before


def test_each_tool_gets_a_folder_unless_the_user_gave_it_one_that_works(environment, tmp_path):
    environment |= {"XDG_CACHE_HOME": str(tmp_path), "IPYTHONDIR": "/dev/null/home/.ipython"}
    home.redirect_writes()
    assert [name for name in home.PLACES if not os.access(environment[name], os.W_OK)] == []
    assert (environment["XDG_CACHE_HOME"], paths.cache()) == (str(tmp_path), tmp_path / "fslab")


def test_with_nowhere_to_write_the_cure_is_named(environment):
    with pytest.raises(UserError, match="Set FSLAB_CACHE"):
        home.redirect_writes()
