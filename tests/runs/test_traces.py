"""Counts and the text form of a trace."""

import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fslab.traces import BLOCK, Trace, counts, decode, encode

REQUESTS = st.lists(st.tuples(st.integers(0, 2**40), st.integers(1, 2**20)), max_size=40)


def pairs(trace):
    return list(zip(trace.start.tolist(), trace.length.tolist(), strict=True))


def test_counts_of_a_trace_worked_by_hand():
    trace = Trace.of([(10, 2), (12, 1), (40, 1), (13, 1), (14, 4)])
    assert pairs(trace.runs) == [(10, 3), (40, 1), (13, 5)]
    assert counts(trace) == {"requests": 5, "bytes": 9 * BLOCK, "jumps": 2, "layout_score": 6 / 8}


@pytest.mark.parametrize(
    ("requests", "score"), [([], 1), ([(3, 1)], 1), ([(0, 5), (5, 5)], 1), ([(2, 1), (1, 1), (0, 1)], 0)]
)
def test_layout_score_at_its_ends(requests, score):
    assert counts(Trace.of(requests))["layout_score"] == score


@given(REQUESTS)
def test_a_trace_survives_a_csv_cell(requests):
    table = pd.DataFrame({"trace": [encode(Trace.of(requests))]}).to_csv(index=False)
    assert pairs(decode(pd.read_csv(io.StringIO(table))["trace"][0])) == requests


def test_a_regular_trace_is_compact():
    assert len(encode(Trace.of((block * 3, 2) for block in range(100_000)))) < 2000


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-8], lambda text: "trace2" + text[6:], lambda text: ""]
)
def test_a_damaged_trace_is_refused(damage):
    with pytest.raises(ValueError, match="cut short or of another format"):
        decode(damage(encode(Trace.of([(1, 2), (9, 1)]))))
