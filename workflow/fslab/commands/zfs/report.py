"""What `fslab zfs` prints: the answer, its reasons, the alternatives, the premises and the commands."""

from humanfriendly.text import concatenate

from fslab.commands.zfs import tables, workloads
from fslab.commands.zfs.disks import special_needs
from fslab.commands.zfs.plan import SPECIAL_SHARE, Goal, Plan
from fslab.commands.zfs.tables import block_size, paragraph, pool_name, size
from fslab.hosts.base import Record
from fslab.zfsmodel.estimate import CONFIDENCE

# It is worth a sentence if `compressratio` overstates the saving by this share of the space.
MISLEADING = 0.05

# Below this, the space of an empty dataset is over 1% of the whole.
FEW_BYTES = 10_000_000


def _answer(plan: Plan) -> str:
    row = plan.row
    if plan.reason is None:
        return "No setting is advised, since this ZFS can use none of those that were tried."
    where = f" on {pool_name(row)}" if len(plan.varying("layout")) > 1 or "groups" in row else ""
    disks = "the disks" if row["special_small_blocks"] is None else "the data disks"
    saved = 1 - row["data_disk_bytes"] / (row["off_data_disk_bytes"] or 1)
    change = (
        f", {min(saved, 0.99):.0%} less than with off" if saved >= 0.005 and row["data_disk_bytes"] else ""
    )
    fits = f" The pool would hold {size(row['fits_bytes'])} of such files." if row.get("fits_bytes") else ""
    return (
        f"Use compression={row['compression']} and recordsize={block_size(row['recordsize'])}{where}. "
        f"These {size(row['input_bytes'])} then take {tables.estimated(row, 'data_disk_bytes')} "
        f"on {disks}{change}.{fits}"
    )


def _found(files: list[Record], goal: Goal, given: bool) -> str:
    amounts = workloads.amounts(files)
    shares = [
        f"{amount / amounts.total():.0%} {workloads.WORKLOADS[name].words}"
        for name, amount in amounts.most_common()
        if amount >= 0.005 * amounts.total()
    ]
    found = f"Found by their content: {concatenate(shares)}. " if shares else ""
    if given:
        return f"{found}Advising for {goal.workload.name}, as given."
    return f"{found}Advising for {goal.workload.name}; --workload changes that."


def _recordsize_reason(row: Record, goal: Goal) -> str:
    if row["recordsize"] == goal.recordsize:
        return goal.workload.why
    among = "that this pool takes" if goal.recordsize > goal.largest_record else "listed"
    return (
        f"Of the recordsizes {among}, {block_size(row['recordsize'])} is the nearest to the "
        f"{block_size(goal.recordsize)} that suits these files."
    )


def _padding(row: Record) -> str:
    reported, real = 1 - 1 / row["compressratio"], 1 - row["disk_bytes"] / row["off_disk_bytes"]
    if reported - real <= MISLEADING:
        return ""
    return (
        f"compressratio will read {row['compressratio']:.2f}, as if {reported:.0%} were saved. "
        f"Padding and metadata leave {real:.0%}."
    )


def _layout_reason(plan: Plan, goal: Goal) -> str:
    row, mirrored = plan.row, plan.row["layout"].startswith("mirror")
    reasons = []
    if len(plan.varying("layout")) > 1 or "groups" in row:
        aim = f"The aim is that any {goal.survive} of the disks may fail; --survive changes that."
        best = (
            "mirrors do the most random I/O"
            if goal.workload.random_io and mirrored
            else "this one holds the most"
        )
        if row["redundancy"] == goal.survive:
            reasons.append(f"{aim} Of the layouts that allow that, {best}.")
        else:
            reasons.append(
                f"{aim} No layout here is made for that number, and this allows {row['redundancy']}."
            )
    if "groups" in row and row["used_bytes"] < FEW_BYTES:
        reasons.append("With so few files, a dataset's fixed cost makes the pool seem to hold less.")
    if goal.workload.random_io and row["redundancy"] and not mirrored:
        reasons.append(
            f"Mirrors would suit {goal.workload.words} better: a stripe with parity does the small random "
            "reads of one disk."
        )
    return " ".join(reasons)


def _special_reason(plan: Plan) -> str:
    row = plan.row
    if row["special_small_blocks"] is None:
        return ""
    reasons = []
    if len(plan.varying("special_small_blocks")) > 1:
        reasons.append(
            f"Use special_small_blocks={block_size(row['special_small_blocks'])}: no larger value listed "
            f"leaves {1 - SPECIAL_SHARE:.0%} of the space, and whole records, on the data disks."
        )
    if row["special_small_blocks"] >= row["recordsize"]:
        reasons.append("With special_small_blocks this large, every block goes to the special vdev.")
    if row.get("special_full_bytes"):
        needs = f"{size(row['special_full_bytes'])} for when the pool is full"
    else:
        needs = f"{size(special_needs(row))} for these files; --disks sizes it for a full pool"
    return " ".join(
        [*reasons, f"Each disk of the special vdev needs {needs}. Losing that vdev loses the pool."]
    )


def _legend(plan: Plan) -> str:
    shown = plan.varying("compression")
    lines = ["CPU times are for all the files, scaled from a sample."]
    if not all(row["exact"] for row in plan.rows):
        lines.append(
            f"± is the {CONFIDENCE:.0%} interval of a sample; --exact reads and compresses everything."
        )
    if not all(row["in_zfs"] for row in shown):
        lines.append("Settings in brackets are for comparison: this ZFS does not have them.")
    return " ".join(lines)


def text(plan: Plan, goal: Goal, files: list[Record], given: bool, notes: list[str]) -> str:
    """All but the commands. `files` is the sample of their content, and `given` is for the workload."""
    reasons = [_found(files, goal, given)]
    if plan.reason is not None:
        reasons += [f"{_recordsize_reason(plan.row, goal)} {plan.reason} {_padding(plan.row)}"]
        reasons += [_layout_reason(plan, goal), _special_reason(plan)]
    sections = [
        *map(paragraph, [_answer(plan), *reasons]),
        tables.of_parts([] if given else workloads.parts(files, goal.workload)),
        tables.of_layouts(plan),
        tables.of_specials(plan),
        tables.of_blocks(plan),
        tables.of_settings(plan),
        "\n".join(map(paragraph, [_legend(plan), *notes])),
    ]
    return "\n\n".join(filter(None, sections))
