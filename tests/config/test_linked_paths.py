"""After `cd` through a symbolic link, a path in the settings leads where it leads for `ls`."""

import pytest

from fslab import config
from fslab.config.arguments import layers
from fslab.errors import UserError
from fslab.hosts.site import Site
from fslab.studies.mail import archive
from support.pipeline import fslab


@pytest.fixture
def disk(put, tmp_path, monkeypatch):
    """The shell is in home/work, which is a link to disk/work. Both parents hold the same names."""
    put(tmp_path, {"disk/mail/cur/1": b"real", "disk/a.yaml": b"seed: 7", "disk/work/.keep": b""})
    put(tmp_path, {"home/mail/cur/1": b"another", "home/a.yaml": b"seed: 8", "home/only/.keep": b""})
    (tmp_path / "home/work").symlink_to("../disk/work")
    monkeypatch.chdir(tmp_path / "home/work")
    monkeypatch.setenv("PWD", str(tmp_path / "home/work"))
    return tmp_path.resolve() / "disk"


@pytest.mark.parametrize("up", ["..", "../../home/work/.."])
def test_scratch_mail_and_a_config_file(disk, up):
    with Site(config.load(*layers([f"{up}/a.yaml"], [f"scratch={up}", f"mail={up}/mail"]))) as site:
        mail = archive.choose(site)
        assert (site.scratch.parent, site.config.seed) == (str(disk), 7)
        assert (mail.path, mail.extent.bytes) == (f"{disk}/mail", len("real"))


@pytest.mark.parametrize("path", ["../only", "../only/.."])
def test_a_folder_beside_the_link_is_not_found(disk, path):
    with pytest.raises(UserError, match="does not exist"):
        Site(config.load({"scratch": [path]}))


@pytest.mark.pipeline
@pytest.mark.parametrize("command", [["doctor"], ["run", "-n"]])
def test_the_output_names_them(disk, command):
    output = fslab(".", *command, "--config", "scale=smoke", "studies=mail", "scratch=..", "mail=../mail")
    assert f"Scratch: {disk}, with" in output
    assert f"Mail: {disk}/mail\n" in output
