"""The environment that our tools start in: the user's, less the settings that were meant for other work.

`./run`, the `fslab` command and the Snakefile each apply it. What is not named here stays, so proxies,
mirrors, certificates, ssh and compilers work as they do in the user's shell.
"""

import codecs
import locale
import os
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from fslab.errors import UserError
from fslab.runtime import paths

DROPPED = (
    *("PYTHON*", "SNAKEMAKE_*", "MPLBACKEND", "MATPLOTLIBRC"),
    # TeX would look for the paper's files elsewhere, or write them elsewhere.
    *("TEXINPUTS*", "BIBINPUTS", "BSTINPUTS", "TEXMFOUTPUT", "TEXMF_OUTPUT_DIRECTORY"),
    # These change what the shell and the standard commands do or print.
    *("BASH_ENV", "CDPATH", "POSIXLY_CORRECT", "CLICOLOR_FORCE", "QUOTING_STYLE", "GREP_OPTIONS"),
    *("TAR_OPTIONS", "GZIP", "XZ_OPT", "MAKEFLAGS"),
)
# These say where Python's packages and their compiled files are.
KEPT = (
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE"),
    *("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
)

# Folders of settings and start-up files, and the ones under the cache that take their place.
REPLACED = {"IPYTHONDIR": "ipython", "MPLCONFIGDIR": "matplotlib"}
# These move only if the home folder cannot be written, as on a cluster's compute node. HOME itself stays, so
# that ~/Maildir and the user's ssh settings are still found.
MOVED = {
    "XDG_CACHE_HOME": "cache",  # Snakemake, fontconfig and zig
    "JUPYTER_CONFIG_DIR": "jupyter/config",
    "JUPYTER_DATA_DIR": "jupyter/data",
    "JUPYTER_RUNTIME_DIR": "jupyter/runtime",
    "TEXMFVAR": "texmf-var",
    "TECTONIC_CACHE_DIR": "tectonic",
    "npm_config_cache": "npm",
}


def _writable(folder: str | None) -> bool:
    return folder is not None and os.access(folder, os.W_OK)


def _tools_home() -> Path:
    return paths.cache() / "home"


def _dropped() -> list[str]:
    named = [name for name in os.environ if any(fnmatchcase(name, pattern) for pattern in DROPPED)]
    return [name for name in named if name not in KEPT]


def _added() -> Mapping[str, str]:
    added, folders = {"PYTHONUTF8": "1"}, dict(REPLACED)
    if not _writable(os.path.expanduser("~")):
        folders |= {name: folder for name, folder in MOVED.items() if not _writable(os.environ.get(name))}
        # The cache's default place follows XDG_CACHE_HOME, and must not move with it.
        added["FSLAB_CACHE"] = str(paths.cache())
    return added | {name: str(_tools_home() / folder) for name, folder in folders.items()}


def clean() -> None:
    """Put this process, and so all that it starts, in our environment. It writes nothing."""
    for name in _dropped():
        del os.environ[name]
    os.environ.update(_added())


def make_tools_home() -> None:
    """Make the folder in which the pipeline's tools make their own."""
    try:
        _tools_home().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write {paths.cache()}: {error.strerror}.\nSet FSLAB_CACHE to a folder of your own."
        ) from None


def in_utf8() -> bool:
    """Whether this process takes text for UTF-8, as our files are. Python settles that as it starts."""
    return codecs.lookup(locale.getpreferredencoding(do_setlocale=False)).name == "utf-8"


if __name__ == "__main__":  # ./run evaluates this output.
    print("unset", *filter(str.isidentifier, _dropped()), "PYTHONUTF8")
    for name, value in _added().items():
        print(f"export {name}={shlex.quote(value)}")
