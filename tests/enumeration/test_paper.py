"""The notebook and the text that it feeds, under opposite and missing results."""

import pytest

from support import enumeration_runs as made
from support.enumeration_runs import flat, steep
from support.sections import typesetter

AGREEING = [
    "so it is behind from the start",
    "never less than the post",
    "APFS rises in a straight line:",
    "changes the result by over a tenth",
    "That reaches the post",
    "which is about the same",
    "prefer HFS+",
]


@pytest.fixture
def typeset(tmp_path, monkeypatch):
    return typesetter("enumeration", tmp_path, monkeypatch)


def test_results_like_the_posts(typeset, tmp_path):
    walks, writes = made.timed({"apfs": steep, "hfs": flat}), made.timed({"apfs": flat, "hfs": flat})
    made.write(
        tmp_path / "current", traces=made.traced(steep, flat, 1.4, "native"), walks=walks, writes=writes
    )
    text = typeset()
    assert [phrase for phrase in AGREEING if phrase not in text] == []
    assert "Linux" not in text and "peaks" not in text


def test_a_ratio_that_turns_back_is_said_to(typeset, tmp_path):
    made.write(tmp_path / "current", traces=made.traced(lambda c: steep(min(c, 5)), lambda c: 20 + c))
    assert "at cycle 5 and then falls" in typeset()


def test_reversed_results(typeset, tmp_path):
    walks = made.timed({"apfs": flat, "hfs": steep})
    made.write(tmp_path / "current", traces=made.traced(flat, steep), walks=walks, writes=walks)
    text = typeset()
    assert [phrase for phrase in AGREEING if phrase in text] == []
    assert "prefer APFS" in text and "falls short" in text


def test_each_experiment_comes_from_the_first_run_that_has_it(typeset, tmp_path):
    warm = made.timed({"zfs": flat, "ufs": flat}, evidence="analogue", cold=False)
    made.write(tmp_path / "current", walks=warm, writes=warm)
    rows = made.traced(steep, flat)
    made.write(tmp_path / "kept/details", traces=rows)
    ageing = [
        row
        for row in rows
        if (row["experiment"], row["state"], row["variant"]) == ("ageing", "aged", "plain")
    ]
    made.write(tmp_path / "kept/large", 10**6, traces=[row | {"files": 10**6} for row in ageing])
    text = typeset()
    assert "In kept run large, Linux’s drivers aged 1,000,000 files" in text
    assert "2,000 in kept run details" in text and "(from kept run large)" in text
    assert "With 1,000 files, kept run details gives" in text
    assert "We leave out 84 of 84 walks in your run" in text


def test_no_run_at_all(typeset):
    text = typeset()
    assert "No run in this copy traced" in text and "No run here says" in text
