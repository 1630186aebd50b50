"""An APFS container of millions of files, written in seconds: a driver in the guest would take hours.

It has only what fs-scan reads, and is the worst case for a walk: each file is in a random folder, and each
node at a random address. Its leaves are full, and its index nodes have no true keys, so no driver mounts it.
"""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fslab.traces import BLOCK

Rows = NDArray[np.uint8]
Numbers = NDArray[np.int64]

FILES_PER_FOLDER = 100
NAME_DIGITS = 20
HEADER, ROOT_INFO = 56, 40
CONTAINER, ROOT, NODE, OBJECT_MAP, VOLUME, FILE_TREE = 1, 2, 3, 11, 13, 14


def rows(size: int, *fields: tuple[int, str, int | Numbers]) -> Rows:
    """Records of `size` bytes. Each field is an offset, a type, and one value for all or one for each."""
    count = max(np.size(value) for _, _, value in fields)
    made = np.zeros((count, size), np.uint8)
    for offset, kind, value in fields:
        made[:, offset : offset + np.dtype(kind).itemsize].view(kind)[:, 0] = value
    return made


class Container:
    """Blocks are handed out in a random order, after the first few."""

    def __init__(self, path: Path, blocks: int) -> None:
        self.content = np.memmap(path, np.uint8, "w+", shape=(blocks, BLOCK))
        self.free = 8 + np.random.default_rng(1).permutation(blocks - 8)

    def put(self, addresses: Numbers, blocks: Rows, kind: int, subtype: int = 0) -> None:
        """Each object's number is its address."""
        blocks[:, 8:32] = rows(
            24, (0, "<u8", addresses), (8, "<u8", 1), (16, "<u4", kind), (20, "<u4", subtype)
        )
        words, modulus = blocks.view("<u4")[:, 2:], 2**32 - 1
        total = words.sum(axis=1, dtype=np.int64)
        low = modulus - (total + np.einsum("ij,j->i", words, np.arange(words.shape[1], 0, -1))) % modulus
        blocks[:, :8] = rows(8, (0, "<u4", low), (4, "<u4", modulus - (total + low) % modulus))
        self.content[addresses] = blocks

    def nodes(self, keys: Rows, values: Rows, subtype: int, level: int = 0, total: int = 0) -> Numbers:
        """Pack records into nodes, and return their addresses. Given a tree's `total`, that is its root."""
        key, value, end = keys.shape[1], values.shape[1], BLOCK - (ROOT_INFO if total else 0)
        most = min((BLOCK - HEADER - ROOT_INFO) // (8 + key + value), len(keys))
        count = -(-len(keys) // most)
        held = np.minimum(most, len(keys) - most * np.arange(count))
        blocks = rows(BLOCK, (34, "<u2", level), (36, "<u4", held), (42, "<u2", 8 * most))
        for index in range(most):
            own, at = slice(len(keys[index::most])), HEADER + 8 * most + index * key
            entry = struct.pack("<4H", index * key, key, (index + 1) * value, value)
            blocks[own, HEADER + 8 * index : HEADER + 8 * (index + 1)] = list(entry)
            blocks[own, at : at + key] = keys[index::most]
            blocks[own, end - (index + 1) * value : end - index * value] = values[index::most]
        if total:
            blocks[:, -16:-8] = rows(8, (0, "<u8", total))
        addresses, self.free = self.free[:count], self.free[count:]
        self.put(addresses, blocks, ROOT if total else NODE, subtype)
        return addresses

    def tree(self, parts: list[tuple[Rows, Rows]], subtype: int) -> Numbers:
        """The addresses of a tree's nodes, with the root last."""
        levels = [np.concatenate([self.nodes(keys, values, subtype) for keys, values in parts])]
        while len(levels) == 1 or len(levels[-1]) > 1:
            pointers = rows(8, (0, "<u8", levels[-1]))
            total = sum(len(keys) for keys, _ in parts) if len(pointers) <= 100 else 0
            levels.append(self.nodes(pointers, pointers, subtype, len(levels), total))
        return np.concatenate(levels)

    def object_map(self, address: int, objects: Numbers) -> None:
        objects = np.sort(objects)
        records = rows(16, (0, "<u8", objects), (8, "<u8", 1)), rows(16, (8, "<u8", objects))
        root = self.tree([records], OBJECT_MAP)[-1]
        self.put(np.array([address]), rows(BLOCK, (48, "<u8", root)), OBJECT_MAP)


def file_records(files: int) -> list[tuple[Rows, Rows]]:
    """The keys and values of the folders' entries, and then those of the inodes. The root is inode 2."""
    folders = files // FILES_PER_FOLDER + 1
    numbers = 2 + np.arange(folders + files)
    homes = np.random.default_rng(1).integers(folders, size=files)
    parents = 2 + np.concatenate([np.arange(1, folders) // FILES_PER_FOLDER, homes])
    order = np.argsort(parents, kind="stable")
    named = numbers[1:][order]
    entries = rows(13 + NAME_DIGITS, (0, "<u8", parents[order]), (7, "u1", 0x90), (8, "<u4", NAME_DIGITS + 1))
    entries[:, 12:-1] = np.char.zfill(named.astype("S"), NAME_DIGITS).view(np.uint8).reshape(len(named), -1)
    is_folder = numbers < 2 + folders
    children = np.where(is_folder, np.bincount(parents - 2, minlength=len(numbers)), 1)
    size = np.where(is_folder, 0, BLOCK)
    stream = (92, "<u2", 1), (96, "u1", 8), (98, "<u2", 40), (100, "<u8", size), (108, "<u8", size)
    inodes = rows(140, (56, "<u4", children), (80, "<u2", np.where(is_folder, 0o40755, 0o100644)), *stream)
    return [(entries, rows(18, (0, "<u8", named))), (rows(8, (0, "<u8", numbers), (7, "u1", 0x30)), inodes)]


def write(path: Path, files: int) -> None:
    blocks = 100 + files // 16
    container = Container(path, blocks)
    own_map, volume, volume_map = 2, 3, 4
    nodes = container.tree(file_records(files), FILE_TREE)
    container.object_map(volume_map, nodes)
    container.object_map(own_map, np.array([volume]))
    fields = (56, "<u8", 1), (128, "<u8", volume_map), (136, "<u8", nodes[-1]), (264, "<u8", 1)
    container.put(np.array([volume]), rows(BLOCK, (32, "<u4", 0x42535041), *fields), VOLUME)
    sizes = (36, "<u4", BLOCK), (40, "<u8", blocks), (64, "<u8", 2), (104, "<u4", 1), (112, "<u8", 1)
    superblock = rows(BLOCK, (32, "<u4", 0x4253584E), *sizes, (160, "<u8", own_map), (184, "<u8", volume))
    container.put(np.arange(2), superblock.repeat(2, axis=0), CONTAINER)
