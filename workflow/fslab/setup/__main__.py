"""`python -m fslab.setup MODE [ARGS]` prepares the machine for `./run MODE ARGS`."""

import sys

from fslab.errors import FslabError
from fslab.hosts.guest.build import build, unavailable
from fslab.pipeline.typeset import fetch_packages
from fslab.runtime.console import say
from fslab.runtime.guard import guarded
from fslab.setup import needs, packages
from fslab.studies.mail import corpus


def main(mode: str, *words: str) -> None:
    """What cannot be set up stops nothing here: the job skips the work that needs it, and says why."""
    wanted = needs.of(mode, words)
    packages.provide(wanted)
    if wanted.install and wanted.packages >= needs.TEX:
        fetch_packages()
    if wanted.corpus:
        corpus.main()
    if wanted.guest and not unavailable():
        try:
            build()
        except FslabError as error:
            say(f"fslab: cannot build the guest: {error}")


if __name__ == "__main__":
    with guarded():
        main(*sys.argv[1:])
