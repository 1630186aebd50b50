"""One line of text for each path of a volume."""

from fslab.hosts.base import Record

# A name may hold a tab, a line break or a terminal's escape sequence, and bytes that are not UTF-8.
_UNSAFE = (*range(32), *range(127, 160), *range(0xDC80, 0xDD00))
_ESCAPES = {code: f"\\x{code & 0xFF:02x}" for code in _UNSAFE} | {ord("\\"): "\\\\"}


def printable(name: str) -> str:
    """The name with control characters and stray bytes as `\\xNN`, and each backslash doubled."""
    return name.translate(_ESCAPES)


def path_line(line: Record) -> str:
    """The volume's number, the size, the time and the path, between tabs. A folder ends with a slash."""
    path = printable(line["path"]) + "/" * (line["type"] == "folder")
    return f"{line['volume']}\t{line['bytes']}\t{line['modified']}\t{path}\n"
