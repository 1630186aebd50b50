"""Reading from a disk of a set speed, and finding where compression breaks even."""

import math

import pandas as pd
import pytest

from fslab.analysis.compression import paced
from fslab.runs.reading import load_run
from fslab.studies import compression
from fslab.studies.compression.layout import PROGRAMS
from support.environment import require
from support.runs import write_run


@pytest.mark.root
def test_each_copy_is_read_cold_and_no_faster_than_the_disk(make_site):
    require("compsize")
    site = make_site(*PROGRAMS, "fs-bands", study={"compression": {"paced": {"repetitions": 1}}})
    ((step,),) = (unit.steps for unit in compression.paced.units(site))
    rows = pd.DataFrame(row.values for row in step.work())
    assert len(rows) == 8 and rows.cold.all()
    assert (rows.seconds >= rows.stored_bytes / rows.rate).all()
    assert list(rows.stored_bytes < 0.8 * rows.bytes) == list(rows.method == "zlib")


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
    return paced.files(load_run(folder, "current"))["text"]


@pytest.mark.parametrize(("overlap", "speed"), [(False, 120), (True, 200)])
def test_the_crossing_is_found_where_it_was_put(tmp_path, overlap, speed):
    found = text_file(tmp_path, (25, 50, 100, 150, 400), overlap)
    assert found.pairs.groupby("repetition").apply(paced.crossing).median() == pytest.approx(speed, rel=0.01)
    assert list(found.pairs.gain) == pytest.approx(list(found.predicted_gain(found.pairs.speed, overlap)))


@pytest.mark.parametrize("rates", [(25, 50), (400, 800)])
def test_no_crossing_is_made_up_outside_the_speeds_that_were_tried(tmp_path, rates):
    assert math.isnan(paced.crossing(text_file(tmp_path, rates, overlap=True).pairs.query("repetition == 0")))
