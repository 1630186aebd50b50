"""What changes a unit's key, and so measures it again."""

import os
import re
import shutil
import subprocess

import pytest

from fslab import config
from fslab.errors import UserError
from fslab.hosts import machine, native
from fslab.hosts.local import LocalHost
from fslab.hosts.site import Site
from fslab.pipeline import plan, provenance
from fslab.studies.mail import corpus
from support.environment import linux_only, require


@pytest.fixture
def keys(scratch_parent):
    """`keys(study, **settings)` plans afresh, and gives each unit's key."""

    def planned(study, /, **settings):
        base = {"scale": "smoke", "scratch": [str(scratch_parent)], "study.mail.corpus": "synthetic"}
        with Site(config.load(base, settings)) as site:
            return {each.unit.name: each.key for each in plan.plan_study(site, study)}

    return planned


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """`upgrade(tool, script)` puts another build of a tool first on the PATH."""
    (tmp_path / "upgrades").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path}/upgrades:{os.environ['PATH']}")

    def install(tool, script=""):
        real = shutil.which(tool)
        (tmp_path / "upgrades" / tool).write_text(f'#!/bin/sh\n{script}\nexec {real} "$@"\n')
        (tmp_path / "upgrades" / tool).chmod(0o755)

    return install


def changed(before, after):
    assert before.keys() == after.keys()
    return {name for name in before if before[name] != after[name]}


def test_keys_follow_the_settings_that_shape_the_rows_and_no_others(keys):
    usual = keys("images")
    assert (
        keys("images", studies=["images", "mail"], measure=False, study={"mail": {"split_mbox": False}})
        == usual
    )
    larger = {name: key for name, key in keys("images", scale="full").items() if name in usual}
    assert changed(usual, keys("images", seed=2)) == changed(usual, larger) == set(usual)


def test_compiler_flags_and_the_compiler_count(keys, monkeypatch, upgrade):
    usual = keys("enumeration")
    with monkeypatch.context() as patch:
        patch.setenv("FSLAB_CFLAGS", "-O0")
        assert changed(usual, keys("enumeration")) == set(usual)
    upgrade("cc", '[ "$1" != --version ] || exec echo cc 99')
    assert changed(usual, keys("enumeration")) == set(usual)


def test_flags_with_an_open_quote_are_refused(keys, monkeypatch):
    monkeypatch.setenv("FSLAB_CFLAGS", "-DNAME='a")
    with pytest.raises(UserError, match="FSLAB_CFLAGS has a quote"):
        keys("enumeration")


def test_the_trace_readers_count(keys, monkeypatch):
    usual = keys("compression")
    monkeypatch.setattr(provenance, "installed", lambda names: dict.fromkeys(names, "a newer one"))
    assert "traced" in changed(usual, keys("compression"))


def test_the_processor_and_memory_count_but_not_what_a_boot_reserves(keys, monkeypatch):
    def keys_with(cpu, memory_bytes):
        hardware = {"cpu": cpu, "memory_bytes": memory_bytes}
        monkeypatch.setattr(machine.SYSTEMS[LocalHost().facts.os], "hardware", lambda _: hardware)
        return keys("mail")

    usual = keys_with("Xeon", 8 << 30)
    assert changed(usual, keys_with("EPYC", 8 << 30)) == set(usual)
    assert changed(usual, keys_with("Xeon", 16 << 30)) == set(usual)
    assert keys_with("Xeon", (8 << 30) - (1 << 20)) == usual


@linux_only
def test_a_codec_library_counts_where_codecs_are_loaded(keys, monkeypatch, tmp_path):
    usual = keys("images")
    (tmp_path / "liblz4.so.1").write_text("another build")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert changed(usual, keys("images")) == {"streaming", "bands"}


@linux_only
def test_the_libraries_in_the_key_are_those_that_a_program_loads(plain_programs):
    argv = [plain_programs.path("fs-sample"), "rate", "--codec=zlib", __file__]
    log = subprocess.run(argv, env={"LD_DEBUG": "libs"}, capture_output=True, text=True, check=True).stderr
    loaded = re.findall(r"calling init: (\S+/lib(?:z|lz4|zstd|lzma|lzo2)\.so\S*)", log)
    assert loaded
    host = LocalHost()
    sums = [os.path.basename(path) + " " + host.sh('cksum <"$1"', path).stdout.strip() for path in loaded]
    assert sorted(native.codec_libraries(host)) == sorted(sums)


@pytest.mark.root
@pytest.mark.parametrize(
    ("study", "tool", "units"),
    [
        ("enumeration", "mkfs.btrfs", {"timed"}),
        ("compression", "compsize", {"timed-1"}),
        ("images", "qemu-nbd", {"transfer", "space", "streaming"}),
        ("mail", "zpool", {"sizes", "times"}),
    ],
)
def test_a_volumes_tools_count_where_it_is_used(keys, upgrade, study, tool, units):
    require(tool)
    usual = keys(study)
    upgrade(tool)
    assert changed(usual, keys(study)) == units


def test_own_mail_counts_by_each_message_but_not_by_its_flags(keys, tmp_path):
    for name, text in {"cur/1:2,": "first", "new/2": "second"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    usual = keys("mail", mail=str(tmp_path))
    (tmp_path / "new/2").rename(tmp_path / "cur/2:2,RS")
    assert keys("mail", mail=str(tmp_path)) == usual
    (tmp_path / "cur/1:2,").write_text("other")  # of the same size
    assert changed(usual, keys("mail", mail=str(tmp_path))) == set(usual)


def test_an_mbox_and_an_own_file_count_when_rewritten_at_the_same_size(keys, tmp_path):
    file = tmp_path / "inbox"
    file.write_text("first")
    own = {"study.compression.own_folder": str(tmp_path)}
    mail, compression = keys("mail", mail=str(file)), keys("compression", **own)
    file.write_text("other")
    assert changed(mail, keys("mail", mail=str(file))) == set(mail)
    assert changed(compression, keys("compression", **own)) == {"timed-1", "traced"}


def test_the_public_corpus_counts_by_its_hash(keys, monkeypatch, tmp_path):
    monkeypatch.setattr(corpus, "spamassassin", lambda: tmp_path)
    public = {"study.mail.corpus": "spamassassin"}
    usual = keys("mail", **public)
    monkeypatch.setattr(corpus, "SHA256", "another")
    assert changed(usual, keys("mail", **public)) == set(usual)


def test_a_program_is_built_again_if_it_is_damaged_or_the_compiler_is_new(tmp_path, upgrade):
    program = tmp_path / "bin" / "fs-sys"

    def built():
        native.install(LocalHost(), ["fs-sys"], str(program.parent), ["-O0"])
        return program.stat().st_mtime_ns

    first = built()
    assert built() == first
    whole = program.stat().st_size
    os.truncate(program, 100)
    second = built()
    assert program.stat().st_size == whole
    upgrade("cc", '[ "$1" != --version ] || exec echo cc 99')
    assert built() != second
