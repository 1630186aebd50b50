"""Which files count as mail, seen through `fs-mail stage`."""

import gzip
import json
import mailbox
import os
import random
import shutil
import subprocess
import sys
import threading

import pytest

from fslab.hosts import native

POSTMARK = b"From a@example.org Sat Oct  5 17:23:18 2002\n"
SUBJECT = b"Subject: "


@pytest.fixture
def stage(fs_mail, tmp_path_factory):
    def run(source, *options):
        copy = tmp_path_factory.mktemp("staged") / "copy"
        report = fs_mail("stage", *options, "--", source, copy)
        return report, [path.read_bytes() for path in sorted(copy.glob("*/*"), key=lambda path: path.name)]

    return run


def test_a_maildir_gives_its_messages_and_nothing_else(stage, put, tmp_path):
    mail = {"cur/1:2,S": b"a", "new/2": b"b", ".Sent/cur/3:2,": b"c", "Work/2020/cur/4": b"d"}
    others = ["tmp/5", "dovecot.index.cache", "dovecot-uidlist", "subscriptions", ".Sent/maildirfolder"]
    others += ["courierimapkeywords/list", "cur/.hidden"]
    _, texts = stage(put(tmp_path, mail | dict.fromkeys(others, b"not mail")))
    assert texts == [b"a", b"b", b"c", b"d"]


def test_a_message_counts_whatever_its_name(stage, put, tmp_path):
    names = [
        "a.eml",
        "-rf",
        "two words",
        'it\'s "so"',
        "line\nbreak",
        "r\xe9sum\xe9",
        "d/e/f",
        "dovecot-news",
    ]
    if sys.platform != "darwin":  # APFS refuses a name that is not UTF-8.
        names.append(os.fsdecode(b"latin\xe9"))
    mail = {name: SUBJECT + os.fsencode(name) + b"\r\n\0\xff" for name in names}
    assert sorted(stage(put(tmp_path, mail))[1]) == sorted(mail.values())


@pytest.mark.parametrize("options", [[], ["--split-mbox"]])
def test_mail_is_known_by_its_content(stage, put, tmp_path, options):
    mail = [
        b"X-Mozilla-Status: 0001\r\nX-Keys: a\r\n\tb\r\nfrom: a@example.org\r\n\r\ntext",
        b"\xef\xbb\xbf\rDate: today\rMessage-Id: <1@example.org>\r\rtext",
        b"22        \nReturn-Path: <>\n\ntext\n<?xml version='1.0'?>",
        b"ARC-Seal: " + b"a\n " * 3000 + b"\nReceived: by example.org\n",
        POSTMARK + b"\ntext",
    ]
    others = [
        b"",
        b"SQLite format 3\0" + bytes(5000),
        b'user_pref("a", 1);\n',
        b"Package: a\nVersion: 1\n\nFrom: the body\n",
        b"From here on,\nthis is prose.\n",
        b"Notes\nSubject: not in the first line\n",
        b"12\n13\n",
        gzip.compress(POSTMARK),
    ]
    put(tmp_path, {f"{number:02}.eml": text for number, text in enumerate(mail + others)})
    put(tmp_path, {".zfs/snapshot/daily/cur/1": mail[0]})
    report, texts = stage(tmp_path, *options)
    assert (texts, report["ignored"]) == (mail, len(others))


def test_an_mdbox_is_split_at_dovecots_headers(stage, put, tmp_path):
    bodies = [SUBJECT + b"%d\n\n" % number + POSTMARK + b"Note: quoted\n" for number in range(200)]
    messages = [b"\1\2N          %016X\n%s\n\1\3\nR5f5e1000\nBINBOX\n\n" % (len(b), b) for b in bodies]
    for first in (0, 150):
        messages[first] = b"2 M1e C5f5e1000\n" + messages[first]
    put(tmp_path, {"storage/m.1": b"".join(messages[:150]), "storage/m.2": b"".join(messages[150:])})
    put(tmp_path, {"storage/dovecot.map.index.log": b"\1\3(\0", "subscriptions": b"V\t2\n\nINBOX\n"})
    assert stage(tmp_path, "--split-mbox")[1] == messages


def test_links_and_fifos_are_never_opened(stage, put, tmp_path):
    put(tmp_path, {"box/cur/1": b"a", "plain": SUBJECT})
    for folder in (tmp_path, tmp_path / "box/cur"):
        os.mkfifo(folder / "fifo")
        (folder / "loop").symlink_to("loop")
        (folder / "up").symlink_to(tmp_path)
    report, texts = stage(tmp_path, "--split-mbox")
    assert texts == [b"a", SUBJECT]
    assert report["ignored"] == 6


def test_an_mbox_is_split_where_python_splits_it(stage, tmp_path):
    rng = random.Random(1)
    box = mailbox.mbox(tmp_path / "Inbox")
    for _ in range(300):
        box.add(b"Subject: x\n\n" + b"y" * rng.randrange(5000) + b"\n\nFrom now until 10:30\n")
    box.flush()
    _, texts = stage(tmp_path / "Inbox", "--split-mbox")
    assert texts == [box.get_bytes(key, from_=True) + b"\n" for key in box.iterkeys()]
    assert stage(tmp_path / "Inbox")[1] == [b"".join(texts)] == [(tmp_path / "Inbox").read_bytes()]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r", b"\r\r\n"])
def test_a_postmark_is_found_across_a_read_boundary(stage, put, tmp_path, newline):
    expected = []
    for shift in range(-54, 4):
        first = (POSTMARK + b"\nFrom here on, unescaped\n").replace(b"\n", newline).ljust(65536 + shift, b"x")
        expected += [first + 2 * newline, POSTMARK.replace(b"\n", newline) + b"no last newline"]
        put(tmp_path, {f"box{shift + 200}": b"".join(expected[-2:])})
    assert stage(tmp_path, "--split-mbox")[1] == expected


@pytest.mark.parametrize(
    ("start", "separator", "end"),
    [
        (b"", b"From \n", b"\n"),
        (b"", b"From \r\n", b""),
        (b"", b"From MAILER-DAEMON\n", b"\n"),
        (b"", POSTMARK, b""),
        (b"\xef\xbb\xbf", POSTMARK, b"\n"),
        (b"\n", POSTMARK, b"\n"),
        (b"\xef\xbb\xbf\r\n", POSTMARK, b"\n"),
    ],
)
def test_an_untidy_mbox_is_split_for_the_study_and_the_advisor(
    stage, programs, put, tmp_path, start, separator, end
):
    body = b"\nFrom what I hear\nNote: this line and the next are text\nFrom 9:30 until ten\nthey talk\n"
    messages = [separator + b"Subject: %d\n" % number + body + end for number in range(200)]
    messages[0] = start + messages[0]
    put(tmp_path, {"Inbox": b"".join(messages)})
    assert stage(tmp_path, "--split-mbox")[1] == messages
    assert programs.run("fs-zsize", "--compression=off", "--split-mbox", tmp_path)[-1]["files"] == 200


@pytest.mark.parametrize("newlines", [[b"\r"], [b"\r\r\n"], [b"\n", b"\r", b"\r\n"]])
def test_an_mbox_is_split_whatever_ends_its_lines(stage, programs, put, tmp_path, newlines):
    text = POSTMARK + SUBJECT + b"%d\n\ntext\n\n"
    messages = [(text % n).replace(b"\n", newlines[n % len(newlines)]) for n in range(200)]
    put(tmp_path, {"Inbox": b"".join(messages)})
    assert stage(tmp_path, "--split-mbox")[1] == messages
    assert programs.run("fs-zsize", "--compression=off", "--split-mbox", tmp_path)[-1]["files"] == 200


def times_of(path):
    status = path.stat()
    return status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns


@pytest.fixture
def spool(put, tmp_path):
    """Files that were written after they were last read, on a volume that keeps access times."""
    spool = put(tmp_path / "spool", {"mbox": POSTMARK * 3, "message": SUBJECT, "probe": b"x"})
    for path in spool.iterdir():
        os.utime(path, (1000, 2000))
    (spool / "probe").read_bytes()
    if (spool / "probe").stat().st_atime == 1000:
        pytest.skip("This volume keeps no access times.")
    return spool


def test_new_mail_stays_new(stage, programs, spool):
    before = times_of(spool / "mbox")
    stage(spool, "--split-mbox")
    programs.run("fs-zsize", "--compression=lz4", spool)
    kept = 2 if sys.platform.startswith("freebsd") else 3
    assert times_of(spool / "mbox")[:kept] == before[:kept]


@pytest.mark.skipif(sys.platform != "linux", reason="It builds FreeBSD's code for Linux.")
def test_freebsd_puts_back_the_time_of_an_unread_mbox_alone(spool, tmp_path):
    sources = [word.replace("atime_linux", "atime_freebsd") for word in native.arguments("fs-mail", "linux")]
    subprocess.run(["cc", *sources, "-O0", "-o", tmp_path / "fs-mail"], check=True)
    box, message = times_of(spool / "mbox"), times_of(spool / "message")
    subprocess.run([tmp_path / "fs-mail", "stage", "--split-mbox", spool, tmp_path / "copy"], check=True)
    assert times_of(spool / "mbox")[:2] == box[:2]
    assert times_of(spool / "message")[1:] == message[1:]


def test_only_flags_make_two_names_one_message(stage, put, tmp_path):
    put(tmp_path, {"cur/log-10:00": b"a", "cur/log-10:05": b"b", "cur/m:2,S": b"c", "new/m": b"c"})
    assert stage(tmp_path)[1] == [b"a", b"b", b"c"]


def test_a_sample_is_seeded_and_uniform(stage, put, tmp_path):
    put(tmp_path, {f"cur/{number:03}": b"%03d" % number for number in range(100)})
    samples = [stage(tmp_path, "--messages=20", f"--seed={seed}")[1] for seed in range(40)]
    assert stage(tmp_path, "--messages=20", "--seed=0")[1] == samples[0] != samples[1]
    assert {len(set(sample)) for sample in samples} == {20}
    assert sum(int(text) for sample in samples for text in sample) / 800 == pytest.approx(49.5, abs=3)
    assert stage(tmp_path, "--bytes=30")[0]["messages"] == 10


def test_messages_renamed_meanwhile_are_all_found(stage, put, tmp_path):
    names = [f"{number:04}" for number in range(1500)]
    put(tmp_path, {f"new/{name}": name.encode() for name in names} | {"cur/.keep": b""})
    done = threading.Event()

    def read_mail():
        for name in reversed(names):
            (tmp_path / "new" / name).rename(tmp_path / "cur" / f"{name}:2,S")
            done.wait(0.00005)

    reader = threading.Thread(target=read_mail)
    reader.start()
    _, texts = stage(tmp_path)
    done.set()
    reader.join()
    assert texts == [name.encode() for name in names]


@pytest.mark.parametrize("options", [[], ["--split-mbox"]])
def test_memory_does_not_grow_with_a_message(plain_programs, tmp_path, options):
    size = 96 << 20
    with open(tmp_path / "Inbox", "wb") as box:
        box.write(POSTMARK)
        box.truncate(size)

    # A process starts with its parent's peak, so the parent must be a small one.
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [plain_programs.path("fs-mail"), "stage", *options, tmp_path / "Inbox", tmp_path / "copy"]
    report, peak = subprocess.check_output([sys.executable, "-c", parent, *command]).splitlines()
    assert json.loads(report)["bytes"] == size
    assert int(peak) * (1 if sys.platform == "darwin" else 1024) < size / 2
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "No such file"), ("empty", "no mail found"), ("fifo", "neither a file")]
)
def test_a_bad_path_gets_one_line_and_nothing_is_written(programs, put, tmp_path, name, cause):
    put(tmp_path, {"empty/.DS_Store": b"x", "empty/Trash": b""})
    os.mkfifo(tmp_path / "fifo")
    result = programs.attempt("fs-mail", "stage", tmp_path / name, tmp_path / "copy")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert f"{tmp_path / name}: {cause}" in line
    assert not (tmp_path / "copy").exists()
