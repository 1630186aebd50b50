"""Whether a finding bears on its claim: the system, the size and the quiet that the claim needs.

| A claim's key in data/published/ | Meaning |
|---|---|
| `judged_by`, `needs` | The only kinds of evidence that give a verdict, and the same in words. |
| `timed_in` | The units whose times it rests on. `timed` also stands for `timed-1` and so on. |
"""

from collections.abc import Collection
from dataclasses import replace

from fslab.analysis import text
from fslab.analysis.claims import Finding, published, rule
from fslab.runs.disturbance import CURE, crowded, overloaded
from fslab.runs.reading import Run

LEAST_SHARE_OF_POST = 0.1


def _free_cpu(study: str, run: Run, unit: str) -> list[float]:
    tables = (run.table(name) for name in run.info["tables"] if name.startswith(f"{study}_"))
    return [
        share for rows in tables if "free_cpu" in rows for share in rows.free_cpu[rows.unit == unit].dropna()
    ]


def disturbed(study: str, run: Run, units: Collection[str] | None = None) -> bool:
    """Whether other work disturbed one of these units, or by default any of the study's timed ones."""
    judged = {unit for claim in published(study)["claims"] for unit in claim.get("timed_in", ())}
    for unit in run.units(study):
        kind = unit["name"].partition("-")[0]
        if units is None or kind in units:
            if crowded(_free_cpu(study, run, unit["name"])):
                return True
            readings = unit.get("conditions", ()) if units is not None or kind in judged else ()
            if readings and overloaded(readings, run.info["machine"][0]["cores"]):
                return True
    return False


def _noting(finding: Finding, sentence: str) -> Finding:
    return replace(finding, note=f"{finding.note.rstrip('.')}. {sentence}")


def in_scope(study: str, run: Run, finding: Finding) -> Finding:
    """The finding, with its verdict withheld or weakened where it falls short. Its figure stays."""
    claim = rule(study, finding.id)
    if not finding.evidence:
        return finding
    if finding.evidence not in claim.get("judged_by", [finding.evidence]):
        return _noting(replace(finding, withheld=True), f"A verdict needs {claim['needs']}.")
    if finding.evidence != "modelled" and disturbed(study, run, claim.get("timed_in", ())):
        reason = f"Other work disturbed the timing. {CURE}"
        return _noting(replace(finding, withheld=True), reason)
    if finding.evidence == "native" and finding.share_of_post < LEAST_SHARE_OF_POST:
        share = text.number(100 * finding.share_of_post, "%", 2)
        reason = f"At {share} of the post's size, this can neither confirm nor refute it."
        return _noting(replace(finding, too_small=True), reason)
    return finding
