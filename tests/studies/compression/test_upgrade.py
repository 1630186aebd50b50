"""Comparing two runs, between which the machine's own files may have changed."""

import json

import pytest

from fslab import config
from fslab.commands.report import report
from fslab.hosts.site import Site
from fslab.studies import compression
from fslab.studies.compression.layout import PROGRAMS
from support.runs import write_run


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_change_in_the_machines_text_is_not_taken_for_a_change_in_the_codec(
    scratch_parent, tmp_path, upgraded
):
    share, runs = tmp_path / "share", [tmp_path / "before", tmp_path / "after"]
    share.mkdir()
    base = {"scale": "smoke", "scratch": [str(scratch_parent)]}
    settings = {"codecs": ["zlib-5"], "repetitions": 1, "contents": {"text": str(share)}}
    for run, words in zip(runs, (100, 20_000 if upgraded else 100), strict=True):
        (share / "words").write_text("".join(f"{number % words}\n" for number in range(100_000)))
        with Site(config.load(base, {"study": {"compression": settings}})) as site, site.open(PROGRAMS):
            steps = compression.rates.unit(site).steps
            rows = [row.values | {"evidence": row.evidence} for step in steps for row in step.work()]
        write_run(run, {"units": [{"study": "compression"}]}, {"compression_rates": rows})

    names = list(map(str, runs))
    pairs = json.loads(report(names, as_json=True))["comparison"]
    (saved,) = (each for each in pairs if each["column"] == "text" and each["unit"] == "%")
    assert saved["changed"] == upgraded == ("real files with checksum" in saved["caveat"])
    assert ("worked on different input" in " ".join(report(names, as_json=False).split())) == upgraded
