"""Fuzz fs-scan with libFuzzer, under ASan and UBSan: `fuzz.py SECONDS IMAGE...`. The images are only read.

It needs clang and its runtime, and $CC names another than `clang`. Inputs are kept in build/fuzz/.
"""

import os
import subprocess
import sys
from pathlib import Path

from fslab.hosts import native
from fslab.runtime.paths import ROOT


def main(seconds, *images):
    folder = ROOT / "build" / "fuzz"
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    sources = [word for word in native.arguments("fs-scan", "linux") if not word.endswith("lib/fail.c")]
    flags = ["-g", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-Dmain=scan_main"]
    flags += ["-Wl,--wrap=pread64,--wrap=free", "-o", folder / "fuzz"]
    subprocess.run(
        [os.environ.get("CC", "clang"), *sources, Path(__file__).with_suffix(".c"), *flags], check=True
    )
    options = [
        f"-max_total_time={seconds}",
        "-max_len=128",
        "-len_control=0",
        "-timeout=20",
        "-close_fd_mask=3",
    ]
    options += ["-detect_leaks=0", "-print_final_stats=1", f"-artifact_prefix={folder}/"]
    os.environ["FUZZ_IMAGES"] = ":".join(images)
    os.execv(folder / "fuzz", ["fuzz", *options, folder / "corpus"])


if __name__ == "__main__":
    main(*sys.argv[1:])
