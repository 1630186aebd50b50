"""One line of text for each path of a volume."""

from fslab.hosts.base import Record

# A name may hold a tab, a line break or a terminal's escape sequence.
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))} | {ord("\\"): "\\\\"}


def printable(name: str) -> str:
    """The name with control characters as `\\xNN`, and each backslash doubled."""
    return name.translate(_ESCAPES)


def path_line(line: Record) -> str:
    """The volume's number, the size, the time and the path, between tabs. A folder ends with a slash."""
    path = printable(line["path"]) + "/" * (line["type"] == "folder")
    return f"{line['volume']}\t{line['bytes']}\t{line['modified']}\t{path}\n"
