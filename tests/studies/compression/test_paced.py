"""Reading from a disk of a set speed, and finding where compression breaks even."""

import math
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from fslab.analysis.compression import paced
from fslab.errors import Unavailable
from fslab.runs.reading import load_run
from fslab.studies import compression
from fslab.studies.compression import contents
from fslab.studies.compression.files import File, sources
from fslab.studies.compression.layout import PROGRAMS
from support.columns import explained_columns
from support.environment import linux_only, require
from support.runs import write_run


@pytest.mark.root
def test_each_copy_is_read_cold_and_no_faster_than_the_disk(make_site):
    require("compsize")
    plan = {"repetitions": 1, "kinds": ["executable"], "codecs": ["zlib", "zstd", "lzo"], "threads": [1, 2]}
    settings = {"paced": plan, "contents": {"executable": "/usr/bin"}}
    site = make_site(*PROGRAMS, "fs-bands", study={"compression": settings})
    ((step,),) = (unit.steps for unit in compression.paced.units(site))
    rows = pd.DataFrame(row.values for row in step.work())
    assert len(rows) == 16 and rows.cold.all() and rows.real.all()
    assert (rows.seconds >= rows.stored_bytes / rows.rate).all()
    assert list(rows.stored_bytes < 0.8 * rows.bytes) == list(rows.method != "plain")
    assert list(rows.decode_seconds > 0) == list(rows.method != "plain")
    assert set(rows) <= explained_columns("compression_paced")


@pytest.mark.parametrize("kind", ["text", "executable", "pdf"])
def test_a_real_file_is_joined_from_large_files_of_its_kind_alone(make_site, put, tmp_path, kind):
    files = {"text": b"word\n" * 20_000, "executable": b"\x7fELF\0" * 20_000, "pdf": b"%PDF\0" * 20_000}
    put(tmp_path, {"-a b": files["text"], "run": files["executable"], "a/it's.PDF": files["pdf"]})
    put(tmp_path, {"small": b"tiny\n", "fake.pdf": b"\0" * 100_000})
    (tmp_path / "run").chmod(0o755)
    site = make_site()
    contents.join(site, kind, str(tmp_path), 250_000, joined := f"{site.scratch.root}/joined")
    assert Path(joined).read_bytes() == (3 * files[kind])[:250_000]
    Path(joined).unlink()
    with pytest.raises(Unavailable, match=f"contents.{kind} has no such file"):
        contents.join(site, kind, str(tmp_path / "absent"), 250_000, joined)


@linux_only
def test_apples_codecs_are_timed_with_their_open_source_code(make_site):
    site = make_site("fs-sample", study={"compression": {"codecs": ["lzfse", "lzvn"], "repetitions": 1}})
    rows = pd.DataFrame(row.values for step in compression.rates.unit(site).steps for row in step.work())
    text = rows[rows.kind == "text"].set_index("codec")
    (source,) = sources(site, [File("text-500000", "text", 500_000)])
    whole = Path(source.path).read_bytes()
    chunks = [whole[start : start + 65536] for start in range(0, len(whole), 65536)]
    assert text.stored_bytes["lzfse"] == sum(len(import_module("lzfse").compress(chunk)) for chunk in chunks)
    assert text.stored_bytes["lzfse"] < text.stored_bytes["lzvn"] < 0.7 * len(whole)
    assert (rows[rows.kind == "compressed"].stored_bytes == 500_000).all()


def text_file(folder, rates, overlap):
    """A text that shrinks by 60% and decodes at 200 bytes a second."""

    def seconds(rate, method):
        reading, decoding = (1 / rate, 0) if method == "plain" else (0.4 / rate, 1 / 200)
        return max(reading, decoding) if overlap else reading + decoding

    rows = [
        {"kind": "text", "repetition": repetition, "rate": rate, "method": method, "bytes": 1, "cold": True}
        | {"stored_bytes": stored, "decode_seconds": 1 / 200, "seconds": seconds(rate, method)}
        | dict.fromkeys(paced.CPU_TIMES, 0)
        for repetition in range(7)
        for rate in rates
        for method, stored in (("plain", 1), ("zlib", 0.4))
    ]
    write_run(folder, {"units": []}, {paced.TABLE: rows})
    return paced.pairs(load_run(folder, "current"))


@pytest.mark.parametrize(("overlap", "speed"), [(False, 120), (True, 200)])
def test_the_crossing_is_found_where_it_was_put(tmp_path, overlap, speed):
    reads = text_file(tmp_path, (25, 50, 100, 150, 400), overlap)
    assert paced.break_even(reads, 0.95).value == pytest.approx(speed, rel=0.01)


@pytest.mark.parametrize(
    ("rates", "speed", "word"), [((25, 50), math.inf, "at least"), ((400, 800), 0, "less than")]
)
def test_no_crossing_is_made_up_outside_the_speeds_that_were_tried(tmp_path, rates, speed, word):
    reads = text_file(tmp_path, rates, overlap=True)
    assert paced.break_even(reads, 0.95).value == speed
    assert paced.in_words(reads, 0.95).startswith(word)
