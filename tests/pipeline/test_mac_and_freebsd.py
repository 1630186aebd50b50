"""The whole pipeline on a pretended Mac and a pretended FreeBSD machine, from the config to the PDF."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from humanfriendly import parse_timespan

from fslab import config
from fslab.hosts import guest
from fslab.hosts.site import Site
from standins import System
from standins.common import HOST_NAME
from standins.layout import Layout
from support.environment import missing, require
from support.pipeline import pdf_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins run on Linux")

FEW = {"files": 100, "repetitions": 1}
SETTINGS = {
    "scale": "smoke",
    "study": {
        "compression": {
            "sweep": [],
            "kind_sizes": [45000],
            "repetitions": 1,
            "bystanders": 10,
            "codecs": ["zlib-5"],
        },
        "enumeration": {
            "cycles": 1,
            "churn": 0.2,
            "snapshot_command": ["entitled-snapshot", "{mount}", "{name}"],
            "traced": FEW | {"marks": [], "fresh_copy": False},
            "sweeps": {"counts": [], "churns": []},
            "timed": FEW | {"variants": ["snapshot", "defragment"], "fresh_copy": False},
        },
        "images": {
            "transfer": {"largest": "4MB", "random_files": 1, "repetitions": 1},
            "space": {"largest": "4MB"},
            "streaming": {"size": "2MB", "repetitions": 1},
            "bands": {"size": "2MB", "capacities": ["300MB"], "repetitions": 1},
        },
        "mail": {
            "corpus": "synthetic",
            "synthetic_messages": 100,
            "sized": {"compressions": ["off", "lzjb", "gzip-5"], "ashifts": [9]},
            "timed": {"repetitions": 1},
        },
    },
}


@dataclass
class Lab:
    """A working folder on a pretended machine."""

    system: System
    folder: Path

    def fslab(self, *arguments):
        private = {"FSLAB_CACHE": "cache", "FSLAB_LOCK": "kept", "FSLAB_KEPT_RUNS": "kept"}
        environment = os.environ | self.system.environment
        environment |= {name: str(self.folder / below) for name, below in private.items()}
        argv = [sys.executable, "-m", "fslab", *arguments]
        done = subprocess.run(
            argv, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=1800, check=False
        )
        assert self.system.misuses == []
        assert self.system.leftovers() == []
        return done

    def run(self, *targets):
        done = self.fslab("run", *targets, "--configfile", "settings.json")
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-5000:]

    def give_layouts(self, layout):
        """Put real file systems in the raw images, which is slow, only while a unit traces them."""

        def when_tracing(image, folder):
            if any(self.folder.glob("results/units/*/traced-*/checkpoint.jsonl")):
                layout(image, folder)

        self.system.layout = when_tracing

    def volumes(self, study):
        """The status of each of a study's volumes, by unit and name."""
        units = json.loads((self.folder / "results/run/run.json").read_text())["units"]
        return {(u["name"], v["name"]): v for u in units if u["study"] == study for v in u["volumes"]}

    def table(self, name):
        return pd.read_csv(self.folder / f"results/run/{name}.csv")

    def claims(self):
        return pd.read_csv(self.folder / "results/claims.csv").query("run == 'current'")

    def paper(self):
        require("pdftotext")
        return pdf_text(self.folder)


def make_lab(stack, tmp_path_factory, name, version, settings):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fslab lab é", dir="/var/tmp")))
    (folder / "kept").mkdir()
    (folder / "settings.json").write_text(json.dumps(settings | {"scratch": str(folder)}))
    return Lab(stack.enter_context(System(tmp_path_factory.mktemp(name), name, version)), folder)


@pytest.fixture(scope="module")
def mac_lab(tmp_path_factory):
    """A measured Mac: an ordinary user's, and an awkward one."""
    if reason := guest.unavailable():
        missing(f"the guest ({reason})")
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv(
            "FSLAB_LOCK", str(tmp_path_factory.mktemp("lock"))
        )
        lab = make_lab(stack, tmp_path_factory, "darwin", "27.0", SETTINGS)
        (lab.folder / "real").mkdir()
        site = stack.enter_context(Site(config.load({"scratch": [str(lab.folder / "real")]})))
        lab.give_layouts(stack.enter_context(closing(Layout(stack.enter_context(site.open())))))
        lab.system.pitfalls = {"busy_create": 2, "busy_detach": 3}
        lab.run("measure")
        yield lab


@pytest.fixture(scope="module")
def freebsd_lab(tmp_path_factory):
    """A measured FreeBSD server on ZFS, with sudo and a dataset to use."""
    study = {name: dict(section) for name, section in SETTINGS["study"].items()}
    study["mail"]["dataset"] = study["compression"]["dataset"] = "tank/lab"
    with ExitStack() as stack:
        lab = make_lab(stack, tmp_path_factory, "freebsd", "14.3", SETTINGS | {"sudo": True, "study": study})
        lab.system.pitfalls = {"escaped": True, "busy_detach": 2}
        lab.run("measure")
        yield lab


def not_ok(lab, study):
    return {key: volume["status"] for key, volume in lab.volumes(study).items() if volume["status"] != "ok"}


def assert_unkeepable_and_anonymous(lab):
    done = lab.fslab("keep", "made-up")
    assert done.returncode != 0 and "stand-ins" in done.stderr
    assert not (lab.folder / "data").exists()
    text = "".join(file.read_text() for file in (lab.folder / "results/run").glob("*.*"))
    assert not [
        word for word in (HOST_NAME, lab.folder.name[-8:], "Someone", "tank/lab", "SERIAL") if word in text
    ]


def assert_fits_one_screen(lab):
    """Apart from the cautions about stand-ins and scale, which come before the first empty line."""
    lines = lab.fslab("report").stdout.partition("\n\n")[2].splitlines()
    assert 25 < len(lines) <= 47 and max(map(len, lines)) <= 80, "\n".join(lines)


@pytest.mark.xdist_group("mac")
class TestMac:
    def test_every_image_format_goes_through_the_images_study(self, mac_lab):
        assert not_ok(mac_lab, "images") == {}
        expected = {name + suffix for name in ("UDRW", "UDSP", "UDSB", "ASIF") for suffix in ("", " AES")}
        assert {name for unit, name in mac_lab.volumes("images") if unit == "transfer"} == expected | {"host"}
        assert mac_lab.system.called("hdiutil", "compact")

    def test_enumeration_is_timed_in_bulk_and_traced(self, mac_lab):
        assert not_ok(mac_lab, "enumeration") == {}
        walks, traces = mac_lab.table("enumeration_walks"), mac_lab.table("enumeration_traces")
        assert set(walks.volume) == {"apfs", "hfsplus", "apfs-snapshot", "apfs-defragment"}
        assert len(set(walks.method)) == 2
        assert set(traces.volume) == {"apfs", "hfsplus"}
        assert set(walks.evidence) == set(traces.evidence) == {"native"}

    def test_files_that_ditto_skips_are_recorded_as_plain(self, mac_lab):
        assert not_ok(mac_lab, "compression") == {}
        copies = mac_lab.table("compression_copies")
        assert set(copies.volume) == {"scratch volume", "HFS+ image", "APFS image"}
        small = copies[copies["bytes"] <= 16384].groupby("method").codec.agg(set)
        assert small["ditto"] == {"none"} and "zlib" in small["zlib"]
        assert "lzvn" in set(copies.query("method == 'ditto'").codec)

    def test_mail_is_predicted_without_zfs(self, mac_lab):
        assert set(not_ok(mac_lab, "mail").values()) == {"skipped"}
        assert [v["status"] for (unit, _), v in mac_lab.volumes("mail").items() if unit == "predicted"] == [
            "ok"
        ]

    def test_the_paper_is_built_from_native_evidence(self, mac_lab):
        mac_lab.run("results/paper.pdf")
        assert {"compression", "images", "enumeration"} <= set(
            mac_lab.claims().query("evidence == 'native'").study
        )
        assert "macOS 27.0" in mac_lab.paper() and "??" not in mac_lab.paper()
        yours = mac_lab.paper().partition("These are the questions")[2]
        said = ["stand-ins", "Is a sparse bundle a quarter faster", "Is it, when all are encrypted"]
        assert [phrase for phrase in said if phrase not in yours] == []

    def test_the_report_fits_one_screen(self, mac_lab):
        assert_fits_one_screen(mac_lab)

    def test_a_default_run_is_estimated_at_25_minutes_or_less(self, mac_lab):
        said = mac_lab.fslab("doctor", f"scratch={mac_lab.folder}").stdout
        assert parse_timespan(re.search(r"takes about (\d+ \w+)", said)[1]) < 24 * 60
        assert "images/transfer" in said and "images/space" not in said

    def test_the_run_cannot_be_kept(self, mac_lab):
        assert_unkeepable_and_anonymous(mac_lab)


@pytest.mark.xdist_group("freebsd")
class TestFreeBSD:
    def test_every_volume_kind_goes_through_its_studies(self, freebsd_lab):
        names = {study: {name for _, name in freebsd_lab.volumes(study)} for study in config.STUDIES}
        assert names["images"] >= {"host", "md", "md AES"}
        assert names["enumeration"] >= {"ufs", "zfs"}
        assert names["compression"] >= {"ZFS dataset"}
        assert names["mail"] >= {"dataset gzip-5", "pool ashift 9 gzip-5"}
        gaps = [
            (key, status) for study in config.STUDIES for key, status in not_ok(freebsd_lab, study).items()
        ]
        assert {(unit, status) for (unit, _), status in gaps} == {("traced", "skipped"), ("bands", "skipped")}

    def test_the_paper_takes_only_zfs_as_native(self, freebsd_lab):
        freebsd_lab.run("results/paper.pdf")
        assert set(freebsd_lab.claims().query("evidence == 'native'").study) == {"mail"}
        assert "FreeBSD 14.3" in freebsd_lab.paper() and "??" not in freebsd_lab.paper()
        yours = freebsd_lab.paper().partition("These are the questions")[2]
        said = ["Does an image keep half", "with md", "UFS", "study.mail.dataset=DATASET", "sudo=true"]
        assert [phrase for phrase in said if phrase not in yours] == []

    def test_the_report_fits_one_screen(self, freebsd_lab):
        assert_fits_one_screen(freebsd_lab)

    def test_the_run_cannot_be_kept(self, freebsd_lab):
        assert_unkeepable_and_anonymous(freebsd_lab)
