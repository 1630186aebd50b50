"""Extended attributes and ACLs of the kinds that file servers hold, put on a tree on Linux."""

import os
import random
import struct

ANYONE = 0xFFFFFFFF


def posix_acl(users):
    entries = [(1, 7, ANYONE), *((2, 5, user) for user in sorted(users))]
    entries += [(4, 5, ANYONE), (0x10, 7, ANYONE), (0x20, 0, ANYONE)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


def add_attributes(top, seed):
    """Small and repeated ones, text that compresses, and noise that does not."""
    generator = random.Random(seed)
    for path in sorted(top.rglob("*")):
        kinds = {
            "user.DOSATTRIB": (0.7, b"\0\0\5\0\5\0\0\0\x11\0\0\0\x20\0\0\0" + generator.randbytes(8)),
            "user.xdg.origin.url": (0.3, f"https://example.org/archive/{path.name}".encode()),
            "user.comment": (0.1, b"a note about this file " * generator.randint(1, 30)),
            "user.resource": (0.2, generator.randbytes(generator.randint(100, 2800))),
        }
        for name, (chance, value) in kinds.items():
            if generator.random() < chance:
                os.setxattr(path, name, value)


def add_acls(top, seed):
    """Most name one or two users and some name dozens. Folders have a default ACL too."""
    generator = random.Random(seed)
    for path in sorted(top.rglob("*")):
        acl = posix_acl(generator.sample(range(1000, 1100), generator.choice([1, 1, 2, 2, 3, 8, 30])))
        os.setxattr(path, "system.posix_acl_access", acl)
        if path.is_dir():
            os.setxattr(path, "system.posix_acl_default", acl)
