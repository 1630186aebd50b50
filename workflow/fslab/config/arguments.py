"""Finding the settings on a command line, in all the forms that Snakemake gives its own options."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from fslab.config.text import Tree, merge, parse_assignments, read_file
from fslab.errors import UserError

# A first value may be joined to its option, and -C may follow Snakemake's one-letter flags, as in -nC.
CONFIG_OPTION = re.compile(r"(?:--config(?:$|=)|-(?P<flags>[fFknpt]*)C=?)(?P<value>.*)", re.DOTALL)
FILE_OPTION = re.compile(r"--configfiles?(?:$|=)(?P<value>.*)", re.DOTALL)
ASSIGNMENT = re.compile(r"[\w.]+=")


@dataclass
class Arguments:
    """A command line taken apart. Each list keeps the order of typing, and a repeated option adds to it."""

    files: list[str] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


def split(words: Sequence[str], *, bare_assignments: bool = False) -> Arguments:
    """With `bare_assignments` a setting needs no `--config` before it, as in `fslab doctor scale=full`."""
    found = Arguments()
    taker = found.others
    for index, word in enumerate(words):
        if word == "--":
            found.others += words[index:]
            break
        if option := CONFIG_OPTION.fullmatch(word):
            found.others += [f"-{option['flags']}"] if option["flags"] else []
            found.assignments += filter(None, [option["value"]])
            taker = found.others if option["value"] else found.assignments
        elif option := FILE_OPTION.fullmatch(word):
            value = option["value"] or "".join(words[index + 1 : index + 2])
            if not value or value.startswith("-"):
                raise UserError("--configfile names no file.\nWrite --configfile FILE.")
            found.files += filter(None, [option["value"]])
            taker = found.others if option["value"] else found.files
        elif word.startswith("-"):
            taker = found.others
            taker.append(word)
        elif (
            bare_assignments and ASSIGNMENT.match(word) and not (taker is found.files and Path(word).exists())
        ):
            found.assignments.append(word)
        else:
            taker.append(word)
    return found


def layers(files: Iterable[str | Path], assignments: Iterable[str]) -> list[Tree]:
    """What `config.load` takes: each file, and then the assignments, of which a later one wins."""
    start: Tree = {}
    typed = reduce(merge, (parse_assignments([word]) for word in assignments), start)
    return [*(read_file(Path(file)) for file in files), typed]
