"""Print the summary page of the `macOS and FreeBSD` workflow: platform_summary.py MANUAL SYSTEM FOLDER.

MANUAL is the page whose table under "Unconfirmed assumptions on SYSTEM" names a test or a step for each.
FOLDER holds pytest's junit.xml and each step's STEP.log, and $STEPS is GitHub's `steps` context. It needs
only Python, since it must work after set-up has failed.
"""

import html
import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

HELD, FAILED, NOT_TRIED = "held", "**did not hold**", "not tried"

# GitHub shows no summary that is over 1 MiB.
MOST_CHARACTERS = 6000


class Outcome(NamedTuple):
    check: str  # as the manual names it
    case: str
    verdict: str
    output: str


def assumptions(manual: str, system: str) -> list[tuple[str, str]]:
    """Each assumption, with the name of its check, or with nothing if it has none."""
    heading = f"# Unconfirmed assumptions on {system}\n"
    section = re.split(heading, manual, flags=re.IGNORECASE)[1].partition("\n#")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("|")]
    return [(row[0], "".join(re.findall(r"`(\w+)`", row[-1]))) for row in rows[2:]]


def of_tests(report: Path) -> list[Outcome]:
    found = []
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        faults = [fault.get("message", "") for fault in case if fault.tag in ("failure", "error")]
        verdict = FAILED if faults else HELD if case.find("skipped") is None else NOT_TRIED
        name = case.attrib["name"]
        found.append(Outcome(name.partition("[")[0], name, verdict, "\n".join(faults)[:MOST_CHARACTERS]))
    return found


def of_steps(steps: dict[str, dict[str, str]], folder: Path) -> list[Outcome]:
    found = []
    for name, step in steps.items():
        log = folder / f"{name}.log"
        output = log.read_text(errors="replace") if log.exists() else "See the job's log."
        verdict = {"success": HELD, "failure": FAILED}.get(step["outcome"], NOT_TRIED)
        found.append(Outcome(name, f"The step {name}", verdict, output[-MOST_CHARACTERS:]))
    return found


def page(manual: str, system: str, outcomes: list[Outcome]) -> str:
    lines = ["| Assumption | Check | Result |", "|---|---|---|"]
    for assumption, check in assumptions(manual, system):
        verdicts = [outcome.verdict for outcome in outcomes if outcome.check == check]
        verdict = next((each for each in (FAILED, HELD) if each in verdicts), NOT_TRIED)
        if 0 < verdicts.count(verdict) < len(verdicts):
            verdict += f" in {verdicts.count(verdict)} of {len(verdicts)} cases"
        lines.append(f"| {assumption} | {check or 'none'} | {verdict} |")
    for outcome in outcomes:
        if outcome.verdict == FAILED:
            lines += [
                "",
                f"### {html.escape(outcome.case)} failed",
                "",
                f"<pre>{html.escape(outcome.output)}</pre>",
            ]
    return "\n".join(lines)


if __name__ == "__main__":
    manual, system, folder = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    steps = json.loads(os.environ["STEPS"])
    print(page(manual.read_text(), system, of_tests(folder / "junit.xml") + of_steps(steps, folder)))
