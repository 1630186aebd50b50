"""fs-zsize on awkward input and on a machine that lacks a codec."""

import json
import random
import stat
import subprocess
import sys
import threading

import pytest

from fslab.commands.zfs import notes
from fslab.commands.zfs.advice import recommend
from fslab.commands.zfs.workloads import GENERAL
from fslab.hosts import native
from fslab.hosts.local import LocalHost
from fslab.zfsmodel.predict import Request, predict


def make_maildir(folder, count):
    for part in ("cur", "new", "tmp"):
        (folder / part).mkdir(parents=True)
    generator = random.Random(0)
    for number in range(count):
        (folder / "new" / f"{number}.host").write_text(generator.randbytes(1500).hex())


def test_threads_do_not_change_the_answer(programs, tmp_path):
    make_maildir(tmp_path, 50)
    (tmp_path / "cur/long").write_text(random.Random(0).randbytes(600_000).hex())
    one, many = (programs.run("fs-zsize", f"--threads={n}", "--recordsize=8192", tmp_path) for n in (1, 7))
    assert [line for line in one if line["kind"] != "progress"] == [
        x for x in many if x["kind"] != "progress"
    ]


def test_messages_renamed_during_the_run_are_all_counted(sized, tmp_path):
    make_maildir(tmp_path, 300)
    expected = sized(tmp_path, ["gzip-9"])["gzip-9", 9]
    done = threading.Event()

    def read_mail():
        for path in sorted((tmp_path / "new").iterdir()):
            path.rename(tmp_path / "cur" / f"{path.name}:2,S")
            done.wait(0.003)

    reader = threading.Thread(target=read_mail)
    reader.start()
    found = []
    while reader.is_alive():
        found.append(sized(tmp_path, ["gzip-9"])["gzip-9", 9])
    assert {(row["files"], row["data_bytes"]) for row in found} == {(300, expected["data_bytes"])}


def test_messages_deleted_during_the_run_are_counted_apart(programs, tmp_path):
    make_maildir(tmp_path, 3000)
    # Its sample fills the pipe, so the program waits long before the last message.
    argv = [
        programs.path("fs-zsize"),
        "--compression=gzip-1",
        "--ashift=9,10,11,12",
        "--sample-bytes=1400000",
    ]
    with subprocess.Popen([*argv, tmp_path], stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        for path in sorted((tmp_path / "new").iterdir())[-10:]:
            path.unlink()
        archive = json.loads(process.stdout.readlines()[-1])
    assert (process.returncode, archive["files"], archive["vanished"]) == (0, 2990, 10)
    assert archive["input_bytes"] == 2990 * 3000


def test_an_mbox_is_one_file_unless_split(sized, tmp_path):
    message = b"From a@example.org Thu Jan  1 00:00:00 2015\nSubject: x\n\n" + b"text\n" * 100 + b"\n"
    (tmp_path / "box").write_bytes(message * 20)
    whole, split = (sized(tmp_path / "box", ["off"], split_mbox=on)["off", 12] for on in (False, True))
    assert (whole["files"], whole["data_bytes"]) == (1, 3 * 4096)
    assert (split["files"], split["data_bytes"]) == (20, 20 * 4096)


def test_memory_does_not_grow_with_the_bytes(plain_programs, tmp_path):
    def peak(size):
        with open(tmp_path / "file", "wb") as file:
            file.write(b"mail" * 100_000)
            file.truncate(size)
        # A child's peak starts from its parent's, so ask a small parent.
        argv = ["sh", "-c", '"$@" >/dev/null', "sh", plain_programs.path("fs-zsize"), "--threads=1", tmp_path]
        script = "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); "
        script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        return int(subprocess.check_output([sys.executable, "-S", "-c", script, *argv]))

    assert peak(1 << 30) < 1.2 * peak(1 << 20)


@pytest.fixture(scope="module")
def with_zlib_alone(tmp_path_factory):
    """A host whose fs-zsize finds no other library."""
    tmp_path = tmp_path_factory.mktemp("zlib")
    (tmp_path / "names.c").write_text(
        '#include "lib/codec.h"\n'
        "const char *const *codec_library_names(enum codec_kind kind) {\n"
        '    static const char *const names[] = {"libz.so.1", "libz.1.dylib", "libz.so.6", 0};\n'
        "    return names + (kind == CODEC_ZLIB ? 0 : 3);\n"
        "}\n"
    )
    host = LocalHost()
    host.bin = str(tmp_path)
    system = host.facts.os
    arguments = [word for word in native.arguments("fs-zsize", system) if f"codec_{system}.c" not in word]
    host.run(["cc", tmp_path / "names.c", *arguments, "-O0", "-o", tmp_path / "fs-zsize"])
    return host


def test_lz4_is_sized_and_advised_without_its_library(with_zlib_alone, predicted, tmp_path):
    (tmp_path / "text").write_text(random.Random(0).randbytes(20_000).hex() * 20)
    rows = predict(with_zlib_alone, str(tmp_path), Request(("off", "lz4"), (12,))).rows
    assert [row["compression"] for row in rows] == ["off", "lz4"]
    assert rows[1]["used_bytes"] == predicted(tmp_path, ["lz4"], ashifts=(12,)).rows[0]["used_bytes"]
    assert rows[1]["compress_seconds"] is None and recommend(rows, GENERAL).row is rows[1]


def test_on_a_mac_compressed_files_have_no_holes_and_those_in_the_cloud_are_not_read(tmp_path):
    # Two bits of the mode stand in for the flags.
    flags = ["-Dst_flags=st_mode", f"-DUF_COMPRESSED={stat.S_ISUID}", f"-DSF_DATALESS={stat.S_ISVTX}"]
    if sys.platform != "linux":
        pytest.skip("This system has flags of its own.")
    program, top = tmp_path / "fs-zsize", tmp_path / "top"
    subprocess.check_call(["cc", *flags, *native.arguments("fs-zsize", "linux"), "-O0", "-o", program])
    (top / "cloud folder").mkdir(parents=True)
    (top / "cloud folder/inside").write_bytes(b"x")
    for name in ("compressed", "cloud"):
        with open(top / name, "wb") as file:
            file.truncate(1 << 20)
    for name, bit in {
        "compressed": stat.S_ISUID,
        "cloud": stat.S_ISVTX,
        "cloud folder": stat.S_ISVTX,
    }.items():
        (top / name).chmod(0o700 | bit)
    *_, one_pass, left, archive = map(json.loads, subprocess.check_output([program, top]).splitlines())
    assert (archive["files"], archive["hole_bytes"], one_pass["read_bytes"]) == (1, 0, 1 << 20)
    assert (left["reason"], left["count"], left["bytes"], left["partial"]) == ("dataless", 2, 1 << 20, True)


def test_a_missing_library_is_skipped_by_name(with_zlib_alone, tmp_path):
    make_maildir(tmp_path / "mail", 700)
    request = Request(("gzip-9", "zstd-3", "zstd-9"), (9,), sample_bytes=100_000)
    prediction = predict(with_zlib_alone, str(tmp_path / "mail"), request)
    (row,) = prediction.rows
    assert (row["compression"], row["exact"]) == ("gzip-9", False)
    assert row["data_bytes"] == 700 * 2048
    assert "Skipped zstd-3, zstd-9: libzstd is not on this machine; install zstd." in notes.omissions(
        prediction
    )


@pytest.mark.parametrize(
    "option",
    [
        *("--compression=zstd-20", "--compression=lz4,", "--compression=" + "x" * 99, "--ashift=8"),
        *("--ashift=9,9,9,9,9,9,9,9,9", "--raidz=2:2", "--raidz=1", "--rules=3", "--recordsize=1000"),
        *("--recordsize=512,", "--special=big", "--raidz=none,1", "--compression=zstd-fast-0"),
    ],
)
def test_a_bad_option_is_refused(programs, tmp_path, option):
    done = programs.attempt("fs-zsize", option, tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("fs-zsize: ")
