"""One record for each unit, from the records of the jobs that measured it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fslab.pipeline.plan import side_by_side

Record = dict[str, Any]

SEVERITY = ("ok", "skipped", "failed")

# These say how a job was run and stored, and stay out of the run.
OF_A_JOB = ("job", "spans", "software", "rows_sha256")


def _unit(record: Record) -> tuple[str, str]:
    return record["study"], record["name"]


def _seconds(records: Sequence[Record]) -> dict[tuple[str, str], float]:
    """Each unit's time. Steps that overlapped share it equally, so that the units add up to the run."""
    events = sorted(
        (moment, change, _unit(record))
        for record in records
        for span in record["spans"]
        for moment, change in zip(span, (1, -1), strict=True)
    )
    seconds = {_unit(record): 0.0 for record in records}
    running: Counter[tuple[str, str]] = Counter()
    previous = 0.0
    for moment, change, unit in events:
        busy = +running
        for each, steps in busy.items():
            seconds[each] += (moment - previous) * steps / busy.total()
        running[unit] += change
        previous = moment
    return seconds


def _volumes(jobs: Sequence[Record]) -> list[Record]:
    """A volume that several jobs measured has the worst of their statuses."""
    merged: dict[str, Record] = {}
    for volume in (volume for job in jobs for volume in job["volumes"]):
        other = merged.get(volume["name"], volume)
        merged[volume["name"]] = max(volume, other, key=lambda each: SEVERITY.index(each["status"]))
    return list(merged.values())


def _before_and_after(conditions: Sequence[Record]) -> list[Record]:
    """The first reading and the last, and between them the busiest of the others if it has a higher load."""
    if len(conditions) <= 2:
        return list(conditions)
    first, *between, last = conditions
    busiest = max([first, last, *between], key=lambda reading: reading.get("load") or 0)
    return [first, last] if busiest in (first, last) else [first, busiest, last]


def _merge(jobs: Sequence[Record], seconds: float) -> Record:
    in_time = sorted(jobs, key=lambda job: (bool(job["machine"]), job["date"], job["spans"][-1:]))
    conditions = [each for job in in_time for each in job["conditions"]]
    estimate = side_by_side([(job["job"], job["estimated_seconds"]) for job in jobs])
    return {key: value for key, value in in_time[-1].items() if key not in OF_A_JOB} | {
        "seconds": round(seconds, 1),
        "estimated_seconds": round(estimate, 1),
        "stand_in": any(job["stand_in"] for job in jobs),
        "conditions": _before_and_after(conditions),
        "volumes": _volumes(jobs),
    }


def unit_records(records: Sequence[Record]) -> list[Record]:
    """The units, in the order of their first jobs."""
    return [
        _merge([record for record in records if _unit(record) == unit], seconds)
        for unit, seconds in _seconds(records).items()
    ]
