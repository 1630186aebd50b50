"""Format HFS+ so that Linux's driver can age it without damage, and libfshfs can read the result.

Offsets are those of Apple's Technical Note TN1150.
"""

import struct
from pathlib import Path

BLOCK = 4096

HEADER = 1024  # The volume header is this far from the start, and its copy this far from the end.
_EXTENTS_FILE, _CATALOG_FILE = 208, 288  # The first extent of each, within the header.
_CATALOG_ID = 4
_INLINE_EXTENTS = 8
_DESCRIPTOR = 14
_FREE_NODES, _NODE_MAP = 40, 248  # Within a B-tree's header node.


def format_options(size: int, node_size: int) -> list[str]:
    """The options of mkfs.hfsplus for a volume of `size` bytes.

    Linux grows a B-tree into any hole, however small. A catalog node of two blocks can then straddle two
    extents, which fs-scan can read and libfshfs cannot. The extents file cannot grow past eight extents, so
    it starts with room to spare; an enumeration does not read it.
    """
    extents_blocks = max(size // BLOCK // 1024, 256)
    return ["-b", str(BLOCK), "-n", f"c={node_size},e={BLOCK}", "-c", f"e={extents_blocks}"]


def anchor_extents_tree(image: Path, node_size: int) -> None:
    """Give a new volume's extents tree the smallest key that it can ever hold. No block moves.

    Linux corrupts a B-tree of two levels or more when it inserts a key below all others, as ageing does once
    an old file is rewritten in over eight pieces. Describing the catalog's one extent as nine adjacent ones
    puts a record of the catalog's in that tree, below any file's.
    """
    with image.open("r+b") as file:

        def get(offset: int, layout: str) -> tuple[int, ...]:
            file.seek(offset)
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        def put(offset: int, layout: str, *values: int) -> None:
            file.seek(offset)
            file.write(struct.pack(layout, *values))

        start, count = get(HEADER + _CATALOG_FILE, ">II")
        node = node_size // BLOCK
        inline = _INLINE_EXTENTS * node
        for header in (HEADER, image.stat().st_size // 512 * 512 - HEADER):
            for piece in range(_INLINE_EXTENTS):
                put(header + _CATALOG_FILE + 8 * piece, ">II", start + piece * node, node)

        tree = get(HEADER + _EXTENTS_FILE, ">I")[0] * BLOCK
        leaf, record = tree + BLOCK, ">HxxIIII56x"
        rest = (start + inline, count - inline)
        put(leaf, ">8xbBH2x", -1, 1, 1)  # A leaf, of height 1, with one record.
        put(leaf + _DESCRIPTOR, record, 10, _CATALOG_ID, inline, *rest)  # The key has 10 bytes.
        put(leaf + BLOCK - 4, ">HH", _DESCRIPTOR + struct.calcsize(record), _DESCRIPTOR)
        put(tree + _DESCRIPTOR, ">HIIII", 1, 1, 1, 1, 1)  # Depth, root, records, first leaf, last leaf.
        put(tree + _FREE_NODES, ">I", get(tree + _FREE_NODES, ">I")[0] - 1)
        put(tree + _NODE_MAP, ">B", 0b1100_0000)
