"""Made-up enumeration runs, whose right answers are plain from how they are built."""

import numpy as np

from fslab import traces
from support.runs import write_run

CYCLES = (0, 1, 5, 10, 15, 20)


def trace(jumps):
    """So many far jumps, in a sequential read."""
    far = [(10_000 + 5_000 * (index * 37 % 1000), 1) for index in range(jumps)]
    return traces.Trace.of([(0, 200), *far])


def keys(filesystem, cycle, repetition=0, **changes):
    variant = changes.get("variant", "plain")
    volume = filesystem if variant in ("plain", "listing") else f"{filesystem}-{variant}"
    row = {"unit": "traced", "volume": volume, "evidence": "analogue", "experiment": "ageing"}
    row |= {"filesystem": filesystem, "variant": "plain", "state": "aged", "files": 1000, "churn": 0.02}
    return row | {"repetition": repetition, "cycle": cycle} | changes


def traced(apfs, hfsplus, snapshot=1.0, evidence="analogue", listed=CYCLES, growth=lambda size: size):
    """Rows for two functions from a cycle to a number of jumps.

    Linux's HFS+ is stored as the protocol stores it. Its look-ups add ten jumps a cycle, and ageing is also
    traced without them at the cycles `listed`. `growth` multiplies the jumps of the sweep's four sizes.
    """
    extent = {
        "dirs": 111,
        "tree_bytes": 7e6,
        "capacity_bytes": 6e10,
        "used_bytes": 1e10,
        "evidence": evidence,
    }
    cases = [("apfs", 20, round(apfs(20) * snapshot), {"variant": "snapshot"})] if snapshot else []
    for name, jumps in {"apfs": apfs, "hfsplus": hfsplus}.items():
        cases += [(name, cycle, jumps(cycle), {}) for cycle in CYCLES]
        cases += [(name, 20, jumps(0), {"state": "fresh"})]
        cases += [
            (name, 2, round(growth(n) * jumps(2)), {"experiment": "count", "files": 500 * n})
            for n in (1, 2, 3, 4)
        ]
        cases += [(name, 2, jumps(n), {"experiment": "churn", "churn": n / 100}) for n in (2, 8)]
    if evidence == "analogue":
        apples = [case for case in cases if case[0] == "hfsplus"]
        cases = [case for case in cases if case not in apples]
        for name, cycle, count, changes in apples:
            cases.append((name, cycle, count + 10 * cycle * ("state" not in changes), changes))
            if cycle in listed or changes:
                cases.append((name, cycle, count, changes | {"variant": "listing"}))
    return [
        keys(name, cycle, **changes)
        | extent
        | traces.counts(trace(count))
        | {"trace": traces.encode(trace(count))}
        for name, cycle, count, changes in cases
    ]


def timed(seconds, medium="hard-disk", evidence="native", cold=True):
    """Seven noisy repetitions for each file system's function from a cycle to a time."""
    noise = np.random.default_rng(0)
    how = {"unit": "timed", "medium": medium, "evidence": evidence, "way": "usual", "cold": cold}
    how |= {"user_seconds": 0.01, "system_seconds": 0.04}
    return [
        keys(name, cycle, repetition, **how) | {"seconds": time(cycle) * noise.uniform(0.99, 1.01)}
        for name, time in seconds.items()
        for cycle in CYCLES
        for repetition in range(7)
    ]


def replayed(scratch="Big disk", medium="hard-disk", repetitions=7):
    """Stretches of a tenth of the last cycle's trace: APFS takes 2 s, and HFS+ 0.1 s or 0.2 s."""
    noise = np.random.default_rng(0)
    reads = trace(99)
    how = {"unit": "replay", "volume": "scratch-1", "scratch": scratch, "medium": medium, "depth": 1}
    how |= {"source_run": "big", "source_evidence": "analogue", "pause_seconds": 1e-4}
    how |= {"requests": len(reads), "trace_requests": 10 * len(reads), "trace": traces.encode(reads)}
    times = [("apfs", "plain", 2), ("hfsplus", "listing", 0.1), ("hfsplus", "plain", 0.2)]
    return [
        keys(name, 20, repetition, variant=variant, **how) | {"seconds": time * noise.uniform(0.99, 1.01)}
        for name, variant, time in times
        for repetition in range(repetitions)
    ]


def own(rows):
    """The same rows, as if each file system were a volume of the user's."""
    names = list(dict.fromkeys(row["volume"] for row in rows))
    return [row | {"volume": f"volume-{names.index(row['volume']) + 1}"} for row in rows]


def write(folder, files=1000, system="linux", **tables):
    unit = {
        "study": "enumeration",
        "name": "traced",
        "parameters": {"files": files},
        "seconds": 1,
        "volumes": [{"name": name, "scratch": "Big disk", "status": "ok"} for name in ("apfs", "zfs")],
    }
    info = {"system": system, "config": {"scale": "smoke"}, "units": [unit], "skipped": [], "failed": []}
    write_run(folder, info, {f"enumeration_{name}": rows for name, rows in tables.items()})
    return folder


def steep(cycle):
    return 100 + 30 * cycle


def flat(_):
    return 2
