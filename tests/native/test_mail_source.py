"""Which files count as mail, seen through `fs-mail stage`."""

import mailbox
import os
import random
import resource
import shutil
import threading

import pytest

POSTMARK = b"From a@example.org Sat Oct  5 17:23:18 2002\n"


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


def test_a_folder_gives_every_file_but_indexes(stage, put, tmp_path):
    names = ["a.eml", "b.emlx", "c", "-rf", "two words", 'it\'s "so"', "line\nbreak", "r\xe9sum\xe9", "d/e/f"]
    names.append(os.fsdecode(b"latin\xe9"))
    mail = {name: os.fsencode(name) + b"\r\n\0\xff" for name in names}
    others = dict.fromkeys([".DS_Store", "Inbox.msf", ".imap/Inbox/index", "d/Info.plist"], b"not mail")
    report, texts = stage(put(tmp_path, mail | others))
    assert sorted(texts) == sorted(mail.values())
    assert report["ignored"] == len(others)


def test_links_and_fifos_are_never_opened(stage, put, tmp_path):
    put(tmp_path, {"box/cur/1": b"a", "plain": b"b"})
    for folder in (tmp_path, tmp_path / "box/cur"):
        os.mkfifo(folder / "fifo")
        (folder / "loop").symlink_to("loop")
        (folder / "up").symlink_to(tmp_path)
    report, texts = stage(tmp_path, "--split-mbox")
    assert texts == [b"a", b"b"]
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


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_postmark_is_found_across_a_read_boundary(stage, put, tmp_path, newline):
    expected = []
    for shift in range(-50, 4):
        first = (POSTMARK + b"\nFrom here on, unescaped\n").replace(b"\n", newline).ljust(65536 + shift, b"x")
        expected += [first + 2 * newline, POSTMARK + b"no last newline"]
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


def test_only_flags_make_two_names_one_message(stage, put, tmp_path):
    put(tmp_path, {"cur/log-10:00": b"a", "cur/log-10:05": b"b", "cur/m:2,S": b"c", "new/m": b"c"})
    assert stage(tmp_path)[1] == [b"a", b"b", b"c"]


def test_a_sample_is_seeded_and_uniform(stage, put, tmp_path):
    put(tmp_path, {f"{number:03}": b"%03d" % number for number in range(100)})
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

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (16 << 20, 16 << 20))

    arguments = ("stage", *options, tmp_path / "Inbox", tmp_path / "copy")
    assert plain_programs.run("fs-mail", *arguments, preexec_fn=limit_memory)[0]["bytes"] == size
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
