"""Working with a home folder that cannot be written, as on a cluster's compute node."""

import os
import shlex
from pathlib import Path

from fslab.errors import UserError
from fslab.runtime import paths

# The variable that moves each tool's files out of the home folder, and its new place under the cache.
# HOME itself stays, so that ~/Maildir and the user's ssh and pip settings are still found.
PLACES = {
    "XDG_CACHE_HOME": "cache",  # Snakemake, fontconfig and zig
    "MPLCONFIGDIR": "matplotlib",
    "IPYTHONDIR": "ipython",
    "JUPYTER_CONFIG_DIR": "jupyter/config",
    "JUPYTER_DATA_DIR": "jupyter/data",
    "JUPYTER_RUNTIME_DIR": "jupyter/runtime",
    "TEXMFVAR": "texmf-var",
    "TECTONIC_CACHE_DIR": "tectonic",
    "npm_config_cache": "npm",
}


def _writable(folder: str | None) -> bool:
    return folder is not None and os.access(folder, os.W_OK)


def _redirections() -> dict[str, str]:
    """The variables to set, whose folders now exist. There are none if the home folder can be written."""
    if _writable(os.path.expanduser("~")):
        return {}
    base = paths.cache() / "home"
    moved = {name: str(base / place) for name, place in PLACES.items() if not _writable(os.environ.get(name))}
    try:
        for folder in moved.values():
            Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write your home folder or {base.parent}: {error.strerror}.\n"
            "Set FSLAB_CACHE to a folder of your own."
        ) from None
    # The cache's default place follows XDG_CACHE_HOME, and must not move with it.
    return moved | {"FSLAB_CACHE": str(base.parent)}


def redirect_writes() -> None:
    """If the home folder is read-only, make the tools that this process starts write to the cache."""
    os.environ.update(_redirections())


if __name__ == "__main__":  # ./run evaluates this output.
    for name, value in _redirections().items():
        print(f"export {name}={shlex.quote(value)}")
