"""Finding the commands and the code in the README and the manual."""

import re
import shlex
from dataclasses import dataclass

from fslab import config
from fslab.runtime.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
# How one of our own commands begins, outside a block of shell.
OURS = re.compile(r"(\./run|fslab|snakemake|python -m|fs-[a-z]+)( |$)")
# How a setting that stands alone in a sentence begins.
SETTING = re.compile(rf"--config(file)? |({'|'.join(config.schema()['properties'])})(\.[\w.]+)?=")

# What the manual writes for the user's own words, and what stands for them here.
PLACEHOLDERS = {"KEY=VALUE": "seed=2", "FILE": "config/config.yaml", "N": "2", "ARGS": "", "": ""}


@dataclass(frozen=True)
class Command:
    """One that is only `mentioned` stands in a sentence, and may lack its operands."""

    page: str
    words: tuple[str, ...]
    mentioned: bool

    def __str__(self):
        return f"{self.page}: {shlex.join(self.words)}"


def _commands(page, line, mentioned):
    """The simple commands of a line of shell, without their variables and redirections."""
    lexer = shlex.shlex(re.sub(r"\$\([^()]*\)", "output", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    commands, tokens = [[]], iter(lexer)
    for token in tokens:
        if token.startswith("#"):
            break
        if token in ("&&", "||", "|", ";", "&"):
            commands.append([])
        elif token in (">", ">>", "<"):
            next(tokens)
        elif commands[-1] or not re.match(r"[A-Z_]+=", token):
            bare = token.strip("[]….")
            commands[-1] += filter(None, [token if token in (".", "..") else PLACEHOLDERS.get(bare, token)])
    return [Command(page, tuple(words), mentioned) for words in commands if words]


def commands_in(page, text):
    found = []
    for language, block in FENCE.findall(text):
        for line in block.replace("\\\n", " ").splitlines():
            typed = line.strip().removeprefix("$ ")
            if language == "sh" or (typed != line.strip() and OURS.match(typed)):
                found += _commands(page, typed, mentioned=False)
    for span in re.findall(r"`([^`]+)`", FENCE.sub("", text)):
        if SETTING.match(span):
            found += _commands(page, f"./run {'' if span[0] == '-' else '--config'} {span}", mentioned=True)
        elif OURS.match(span):
            found += _commands(page, span, mentioned=True)
    return found


def all_commands():
    """Each different command once."""
    found = (each for page in PAGES for each in commands_in(page.name, page.read_text()))
    return list({(each.words, each.mentioned): each for each in found}.values())


def all_blocks():
    """The page, the language and the text of each fenced block."""
    return [(page.name, *block) for page in PAGES for block in FENCE.findall(page.read_text())]
