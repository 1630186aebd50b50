"""Running one notebook with papermill. Its parameters cell decides all but the paths and `article`."""

import logging
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from fslab.analysis.exports import EXPORT
from fslab.errors import FslabError, UserError

CELL_TIMEOUT = 3600


@contextmanager
def _private_kernel() -> Iterator[KernelManager]:
    """A kernel that talks over sockets in a folder of its own, so that it opens no port."""
    with tempfile.TemporaryDirectory(prefix="fslab-", dir="/tmp") as folder:
        kernel = KernelManager(kernel_name="python3", transport="ipc", ip=f"{folder}/kernel")
        # With no folder to search, python3 is this Python, and never a kernel that the user has registered.
        kernel.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
        kernel.client_class = "jupyter_client.asynchronous.AsyncKernelClient"
        try:
            yield kernel
        finally:
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)


def execute(source: Path, folder: Path, paths: Mapping[str, object]) -> None:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    executed = folder / source.name
    executed.parent.mkdir(parents=True, exist_ok=True)
    try:
        with _private_kernel() as kernel:
            papermill.execute_notebook(
                source,
                executed,
                parameters=dict(paths),
                kernel_name="python3",
                km=kernel,
                progress_bar=False,
                request_save_on_cell_execute=False,
                execution_timeout=CELL_TIMEOUT,
            )
    except papermill.PapermillExecutionError as error:
        if error.ename == UserError.__name__:
            raise UserError(f"{source.name}: {error.evalue}") from None
        # Snakemake deletes a failed job's outputs, and this is the one to look at.
        kept = executed.replace(executed.with_suffix(".failed.ipynb"))
        raise FslabError(
            f"{source.name} failed in cell {error.exec_count}: {error.ename}: {error.evalue}\n"
            f"Open {kept} for the details."
        ) from None
    executed.with_suffix(".failed.ipynb").unlink(missing_ok=True)


def run_for_paper(source: Path, results: Path, settings: Mapping[str, object]) -> None:
    """Run a notebook, which must export what the paper takes from it."""
    export = results / "analysis" / source.stem / EXPORT
    export.unlink(missing_ok=True)
    execute(source, results / "notebooks", settings)
    if not export.exists():
        raise UserError(
            f"{source} does not export what the paper needs.\n"
            "Its last cell must call `export(output)`. If you copied it from an older release, copy it anew."
        )
