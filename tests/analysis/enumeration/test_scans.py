"""The verdict on a scanned volume, which must follow from its own trace."""

import pytest

from fslab.analysis import disk
from fslab.analysis.enumeration import scans
from fslab.analysis.enumeration.data import Model
from fslab.traces import BLOCK, Trace

SCATTERED = [node * 7919 % 20_000 for node in range(20_000)]


def layout_of(nodes, blocks=1, **facts):
    """A volume whose walk reads these nodes, and whose scan reads them in order."""
    walk, scan = (
        Trace.of((node * blocks, blocks) for node in order) for order in (nodes, sorted(set(nodes)))
    )
    usual = {"volume": "volume-1", "filesystem": "apfs", "evidence": "analogue", "capacity_bytes": 10**10}
    return scans.layout(usual | {"files": 1, "dirs": 1, "snapshots": 0} | facts, walk, scan, Model())


def test_the_verdict_follows_the_order_of_the_reads():
    scattered, in_order = layout_of(SCATTERED), layout_of(range(1_000_000))
    walk = scattered.walk
    assert tuple(disk.seconds_range(Trace.of((node, 1) for node in SCATTERED), "desktop")) == pytest.approx(
        (walk.value, walk.low, walk.high)
    )
    assert scattered.ordered == layout_of(range(20_000)).walk
    assert scattered.spread_bytes == pytest.approx(0.9 * scattered.metadata_bytes, rel=0.001)
    assert scans.verdict(scattered).startswith("This volume is slow because of its layout")
    assert "fslab scan --list" in " ".join(scans.notes(scattered))
    assert in_order.walk.value > scans.NOTICEABLE_SECONDS and in_order.slowdown.high == 1
    assert "is not slowed much by its layout" in scans.verdict(in_order)
    assert "too little to be worth mending" in scans.verdict(layout_of(SCATTERED[:500]))
    assert "nothing to mend" in scans.verdict(layout_of([]))


@pytest.mark.parametrize("blocks", [1, 2, 8])
def test_the_share_of_jumps_does_not_depend_on_the_size_of_a_node(blocks):
    pairs = [node for first in SCATTERED[:500] for node in (3 * first, 3 * first + 1)]
    shares = [layout_of(nodes, blocks).jump_share for nodes in (range(500), pairs, SCATTERED[:500])]
    assert shares == pytest.approx([0, 0.5, 1], abs=0.001)


def test_a_node_that_is_read_again_is_metadata_only_once():
    assert layout_of([5, 9, 5, 9, 5]).metadata_bytes == 2 * BLOCK


@pytest.mark.parametrize("filesystem", ["apfs", "hfsplus"])
def test_a_copy_is_advised_only_where_it_drops_no_history_and_never_to_hfsplus(filesystem):
    def remedy(**facts):
        return scans.verdict(layout_of(SCATTERED, filesystem=filesystem, **facts)).partition("; ")[2]

    assert remedy().endswith("copy the files to one with APFS.")
    assert remedy(encrypted=True).endswith("with encrypted APFS.")
    for history in ({"snapshots": 3}, {"time_machine": True}):
        assert "keep this disk" in remedy(**history) and "copy" not in remedy(**history)


def test_a_volume_larger_than_the_modelled_disk_gets_a_larger_one():
    layout = layout_of([0, 20 * 10**12 // BLOCK - 1], capacity_bytes=20 * 10**12)
    assert "capacity=2000000" in layout.disk
    assert 0 < layout.walk.value < 0.1
