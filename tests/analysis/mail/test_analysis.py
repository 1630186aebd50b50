"""The claims' rules and the paper's sentences, on made-up runs."""

import numpy as np
import pandas as pd
import pytest

from fslab.analysis.mail import data, post, rules, tables
from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.run_report.build import study_report
from fslab.errors import UserError
from fslab.runs.reading import load_run
from support.runs import write_run
from support.sections import run_notebook, typesetter

RATIOS = {"off": 1, "lzjb": 1.7, "gzip-1": 2.6, "gzip-5": 2.7, "gzip-9": 2.75}
CPU = {"lz4": 1, "lzjb": 2, "lz4hc-3": 3, "lzma-3": 4, "lz4hc-9": 5, "gzip-5": 9, "lzma-9": 20}


def made_up(as_posted=True, noise=0.01, corpus="spamassassin"):
    """Tables that agree with the post in everything, or in nothing."""
    rng = np.random.default_rng(0)
    mail = {"corpus": corpus, "messages": 100, "input_bytes": 10**6}
    pool = mail | {"place": "dataset", "zfs_version": "2.2.7", "evidence": "native"}
    model = mail | {"evidence": "modelled", "input_evidence": "native"}
    quick = "gzip-5" if as_posted else "lzjb"
    effort = {"one writer": 1, "two duplicating": 3 if as_posted else 0.5, "two sharing": 1}
    effort |= {"delivery": 4, "cold read": 1}
    cpu = CPU if as_posted else {name: 1 / seconds for name, seconds in CPU.items()}

    def space(name, ashift):
        ratio = RATIOS.get(name, 2) * (1 if as_posted else 0.6)
        used = 10**6 / ratio * (1 if ashift == 9 else 1.8 if as_posted else 0.9)
        return {"compression": name, "ashift": ashift, "compressratio": ratio, "used_bytes": used}

    def timing(name, workload, repetition):
        seconds = effort[workload] * (0.4 if name == quick else 1) * rng.lognormal(0, noise)
        cold = True if workload == "cold read" else None
        values = {"workload": workload, "repetition": repetition, "seconds": seconds, "cold": cold}
        return pool | space(name, 9) | values | {"idle_seconds": 0.1}

    def prediction(name, ashift):
        row = model | space(name, ashift) | {"zfs_version": "2.3", "in_zfs": name in (*RATIOS, "lz4")}
        costs = {"compress_seconds": cpu[name], "decompress_seconds": 0.1}
        return row | costs | dict.fromkeys(("used_low", "used_high"), row["used_bytes"])

    return {
        "mail_sizes": [pool | space(name, ashift) for name in RATIOS for ashift in (9, 12)],
        "mail_expected": [pool | model | space(name, 9) for name in RATIOS],
        "mail_times": [timing(name, kind, n) for name in RATIOS for kind in effort for n in range(7)],
        "mail_predicted": [prediction(name, ashift) for name in cpu for ashift in (9, 12)],
        "mail_post_size": [prediction("gzip-5", ashift) for ashift in (9, 12)],
        "mail_codecs": [
            model
            | {"compression": name, "repetition": n, "compress_seconds": seconds * rng.lognormal(0, noise)}
            for name, seconds in cpu.items()
            for n in range(7)
        ],
    }


def without_zfs():
    return {name: rows for name, rows in made_up().items() if name in ("mail_predicted", "mail_codecs")}


def stored(folder, rows):
    gap = {
        "study": "mail",
        "unit": "times",
        "volume": "pool",
        "status": "skipped",
        "reason": "It needs root.",
    }
    info = {
        "units": [{"study": "mail", "name": "times"}],
        "skipped": [] if "mail_times" in rows else [gap],
        "failed": [],
    }
    write_run(folder, info | {"system": "freebsd"}, rows)
    return load_run(folder, "current")


def verdicts(run):
    return {finding.id: finding.verdict for finding in reversed(rules.evaluate(run, Parameters.saved()))}


def test_the_spread_is_recovered_from_means_alone():
    seconds = np.random.default_rng(1).lognormal(5, 0.15, (200, 5))
    means = ((2.7 / seconds).mean(axis=1), seconds.mean(axis=1), np.full(200, 2.7))
    recovered = post.recovered_spread(*map(pd.Series, means))
    assert list(recovered) == pytest.approx(seconds.std(axis=1) / seconds.mean(axis=1), rel=0.15)


def test_what_the_posts_own_table_shows():
    table = post.table()
    assert (round(table.spread.min(), 2), round(table.spread.max(), 2)) == (0.09, 0.69)
    found = {finding.id: finding for finding in rules.derived(Parameters.saved())}
    assert found["M1"].estimate.value == pytest.approx(0.015003015 / 0.013774746)
    assert (found["M1"].verdict, found["M4"].verdict) == ("inconclusive", "supported")


def test_verdicts_follow_the_data(tmp_path):
    direct = ("M1", "M2", "M3", "M4")
    assert verdicts(stored(tmp_path, made_up())) == dict.fromkeys(direct, "supported") | {"M5": "consistent"}
    reverse = verdicts(stored(tmp_path, made_up(as_posted=False)))
    assert reverse == dict.fromkeys(direct, "contradicted") | {"M5": "inconsistent"}
    assert verdicts(stored(tmp_path, made_up(noise=2)))["M1"] == "inconclusive"


@pytest.mark.parametrize(("as_posted", "verdict"), [(True, "inconclusive"), (False, "contradicted")])
def test_one_writer_alone_can_refute_gzip_5_but_not_confirm_it(tmp_path, as_posted, verdict):
    rows = made_up(as_posted=as_posted)
    rows["mail_times"] = [
        row for row in rows["mail_times"] if row["workload"] == "one writer" or row["compression"] == "gzip-5"
    ]
    assert verdicts(stored(tmp_path, rows))["M1"] == verdict


def test_what_cannot_be_tested_says_why(tmp_path):
    found = {
        finding.id: finding for finding in rules.evaluate(stored(tmp_path, without_zfs()), Parameters.saved())
    }
    assert (found["M1"].verdict, found["M1"].note) == ("untested", "It needs root.")
    assert (found["M3"].evidence, found["M3"].verdict) == ("modelled", "consistent")
    assert verdicts(stored(tmp_path, made_up(corpus="synthetic")))["M3"] == "untested"


def test_warm_reads_are_left_out(tmp_path):
    rows = made_up()
    reads = [row for row in rows["mail_times"] if row["workload"] == "cold read"]
    reads[0]["cold"] = False
    assert data.times(stored(tmp_path, rows)).workload.eq("cold read").sum() == len(reads) - 1


def test_the_frontier_and_the_choices():
    rows = [("a", 1, 60), ("b", 2, 51), ("c", 3, 55), ("d", 9, 50)]
    frame = pd.DataFrame(rows, columns=["compression", "cpu", "space"]).assign(in_zfs=True)
    frame = frame.assign(compress_seconds=frame.cpu, decompress_seconds=0)
    assert list(data.frontier(frame, "cpu").compression) == ["a", "b", "d"]
    assert [data.choice(frame, share).compression for share in (0, 0.05, 0.5)] == ["d", "b", "a"]


@pytest.mark.parametrize(("seconds", "chosen"), [(0.9, "zstd-3"), (0.7, "zstd-1")])
def test_plain_zstd_is_kept_unless_another_is_far_quicker_to_write_and_read(seconds, chosen):
    frame = pd.DataFrame({"compression": ["zstd-1", "zstd-3"], "space": [101, 100], "in_zfs": True})
    frame = frame.assign(compress_seconds=[seconds - 0.5, 0.8], decompress_seconds=[0.5, 0.2])
    assert data.choice(frame, 0.05).compression == chosen


def test_a_freebsd_server_gets_advice_for_its_own_dataset(tmp_path):
    rows = made_up()
    next(row for row in rows["mail_times"] if row["workload"] == "cold read")["cold"] = False
    run = stored(tmp_path, rows)
    sectors, choice = study_report("mail", run).answers
    assert str(sectors).startswith("Yes: 1.8× that of 512-byte ones, with gzip-5 (measured on OpenZFS 2.2.7)")
    assert (choice.holds, choice.disk, choice.post_holds) == (True, "your ZFS dataset", True)
    prediction, dataset = tables.sections(run, Parameters.saved())
    assert prediction.tables[0].workload.endswith("on OpenZFS 2.3")
    assert dataset.discarded == ["Reads that could not prove that they were cold are left out: 1."]
    sizes, expected, speeds = dataset.tables
    assert expected.workload.endswith("OpenZFS 2.2.7")
    assert len(sizes.measures) == len(rows["mail_sizes"])
    assert sum(len(measure.samples) for measure in speeds.measures) == len(rows["mail_times"]) - 1


@pytest.mark.parametrize(
    ("wrong", "cure"),
    [({"tolerance": 5}, "from 0 to 1"), ({"confidence": 95}, "from 0.5"), ({"tabulated": "lz4"}, "'gzip-9'")],
)
def test_a_wrong_parameter_gets_the_valid_choices(wrong, cure):
    with pytest.raises(UserError, match=cure):
        Parameters.saved(**wrong)


@pytest.mark.pipeline
def test_the_notebooks_choices_follow_the_tolerance_and_the_weight(tmp_path):
    stored(tmp_path, made_up())
    for tolerance, weight, choice, weighted in ((0.05, 1, "gzip-5", "gzip-5"), (0.5, 0, "lz4", "lz4")):
        given = {"current_run": tmp_path, "runs": ["current"], "tolerance": tolerance, "space_weight": weight}
        values = run_notebook("mail", given)["study"].values
        assert str(values["model.12.choice"]) == choice
        assert str(values["model.12.weighted"]) == weighted


FALSE, UNKNOWN = " [not true of this data]", " [not shown by this data]"


@pytest.mark.pipeline
@pytest.mark.parametrize(
    ("rows", "said", "unsaid"),
    [
        (made_up(), [f"settle it either{FALSE}"], [f"stronger setting can save{FALSE}"]),
        (made_up(False), [f"stronger setting can save{FALSE}"], []),
        (without_zfs(), ["settings on [not measured]", f"it either{UNKNOWN}"], [FALSE]),
        ({}, [f"messages are small{UNKNOWN}", "neither shows nor rules out a lead."], [FALSE]),
    ],
    ids=["as posted", "reversed", "no ZFS", "nothing"],
)
def test_a_sentence_that_the_data_does_not_bear_out_is_marked(tmp_path, monkeypatch, rows, said, unsaid):
    stored(tmp_path / "current", rows)
    text = typesetter("mail", tmp_path, monkeypatch)().replace("’", "'")
    assert [phrase for phrase in said if phrase not in text] == []
    assert [phrase for phrase in unsaid if phrase in text] == []
