"""Running the whole pipeline as a user would, and looking for what it leaves behind."""

import os
import re
import subprocess
import sys
from pathlib import Path

from fslab.runtime.paths import ROOT
from support.environment import require

FSLAB = [sys.executable, "-m", "fslab"]


def start(folder, *arguments, **options):
    """Start `fslab` in a process group of its own, as a shell would."""
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    return subprocess.Popen([*FSLAB, *map(str, arguments)], cwd=folder, process_group=0, **merged, **options)


def fslab(folder, *arguments, status=0, **options):
    """Run `fslab` to its end, and return all that it printed."""
    with start(folder, *arguments, **options) as process:
        output = process.communicate(timeout=1500)[0]
    assert process.returncode == status, output
    assert "Traceback" not in output, output
    return output


def share_programs(folder):
    """Let a working folder use the build of the programs that other tests have made."""
    (ROOT / "build/test/pipeline").mkdir(parents=True, exist_ok=True)
    (folder / "build").symlink_to(ROOT / "build/test/pipeline")


def pdf_text(folder):
    require("pdftotext")
    argv = ["pdftotext", folder / "results/paper.pdf", "-"]
    return " ".join(subprocess.run(argv, capture_output=True, text=True, check=True).stdout.split())


def typesetting_faults(folder):
    log = (folder / "build/paper/main.log").read_text(errors="replace")
    return re.findall(
        r"^(?:Overfull|LaTeX Warning: (?:Ref|Cit|Float too)|Missing character).*", log, re.MULTILINE
    )


def _read(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


def leftovers(scratch):
    """Mounts in any namespace, attached images and processes that mention a scratch location."""
    # The last word of its random name is spelled the same in every table.
    word = os.fsencode(re.split(r"\W", scratch.name)[-1])
    tables = [*Path("/proc").glob("[0-9]*/mounts"), *Path("/proc").glob("[0-9]*/cmdline")]
    tables += Path("/sys/block").glob("loop*/loop/backing_file")
    texts = [*map(_read, tables)]
    if sys.platform != "linux":
        listings = [["mount"], ["ps", "-axww", "-o", "args"]] + [["hdiutil", "info"]] * (
            sys.platform == "darwin"
        )
        texts += map(subprocess.check_output, listings)
    lines = (line for text in texts for line in text.splitlines())
    return {line for line in lines if word in line and b"/fslab-scratch-" in line}


def stamps(folder):
    """When each file of the results was last written."""
    files = (path for part in ("results", "build") for path in (folder / part).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files}
