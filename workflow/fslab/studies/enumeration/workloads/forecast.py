"""APFS's layout score after each cycle, derived from which nodes the operations touch. Nothing is fitted.

APFS keeps all records in one B-tree, in the order of their files' numbers, and moves each leaf that changes.
Two neighbouring leaves still lie side by side only if neither has been touched.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, count, pairwise

from fslab.studies.enumeration.workloads.operations import History, Operation, apfs_hash

# A record's place in the tree: its owner's number, and for a folder's entry the hash of the name.
Key = tuple[int, int]
INODE = -1

# The sizes of records in Apple's File System Reference, each with its key and 8 bytes in the node's index.
INODE_BYTES = 8 + 8 + 92 + 4 + 4  # without the name
DATA_BYTES = (4 + 40) + (8 + 8 + 4) + (8 + 16 + 24)  # the inode's data stream, its count of users, one extent
ENTRY_BYTES = 8 + 12 + 18  # without the name


class _Tree:
    """The size of each record. A file's inode and data records lie together, so they count as one."""

    def __init__(self) -> None:
        self.records: dict[Key, int] = {(0, INODE): INODE_BYTES}
        self._numbers = {"": 0}
        self._unused = count(1)

    def apply(self, operation: Operation) -> list[Key]:
        """Carry out an operation, and return the records that it touches."""
        folder, _, name = operation.path.rpartition("/")
        parent, name_bytes = self._numbers[folder], len(name.encode()) + 1
        if operation.word in ("add", "mkdir"):
            self._numbers[operation.path] = next(self._unused)
        inode, entry = (self._numbers[operation.path], INODE), (parent, apfs_hash(name))
        if operation.word == "rewrite":
            return [inode]
        if operation.word in ("remove", "rmdir"):
            del self.records[inode], self.records[entry]
        else:
            self.records[inode] = (
                INODE_BYTES + -(-name_bytes // 8) * 8 + (DATA_BYTES if operation.size else 0)
            )
            self.records[entry] = ENTRY_BYTES + name_bytes
        return [inode, entry, (parent, INODE)]


def kept_shares(history: History, leaves: int) -> Iterator[float]:
    """For each cycle, the share of the new tree's layout score that remains, if that tree has `leaves`.

    It is the share of neighbouring leaves that are both untouched, diluted by the tree's growth.
    """
    tree = _Tree()
    for operation in history[0]:
        tree.apply(operation)
    keys = sorted(tree.records)
    starts = [0, *accumulate(tree.records[key] for key in keys)]
    total, touched = starts[-1], [False] * leaves
    yield 1.0
    for operations in history[1:]:
        for operation in operations:
            for key in tree.apply(operation):
                # A record of the new tree spans these bytes. A later one goes between two of them.
                first, end = starts[bisect_left(keys, key)], starts[bisect_right(keys, key)]
                for byte in (first, max(first, end - 1)):
                    touched[min(byte * leaves // total, leaves - 1)] = True
        pairs = sum(not (one or other) for one, other in pairwise(touched))
        yield pairs / max(leaves - 1, 1) * min(1, total / sum(tree.records.values()))
