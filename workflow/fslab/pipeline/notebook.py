"""Running one notebook with papermill. Its parameters cell decides all but the paths and `article`."""

import json
import logging
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.manager import KernelManager

from fslab.analysis.exports import EXPORT
from fslab.errors import FslabError, UserError
from fslab.runtime.console import say
from fslab.runtime.paths import ROOT

CELL_TIMEOUT = 3600


@contextmanager
def _private_kernel() -> Iterator[KernelManager]:
    """A kernel that talks over sockets in a folder of its own, so that it opens no port."""
    with tempfile.TemporaryDirectory(prefix="fslab-", dir="/tmp") as folder:
        kernel = KernelManager(kernel_name="python3", transport="ipc", ip=f"{folder}/kernel")
        kernel.client_class = "jupyter_client.asynchronous.AsyncKernelClient"
        try:
            yield kernel
        finally:
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)


def execute(source: Path, folder: Path, paths: Mapping[str, object]) -> None:
    # A kernel that the user has registered as python3 must not take the place of this environment's.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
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


def _our_notebook(source: Path) -> str:
    """The project's notebook of that name. If `source` has taken its very place, Git still has it."""
    ours = ROOT / "notebooks" / source.name
    if not ours.samefile(source):
        return ours.read_text(encoding="utf-8")
    show = ["git", "-C", str(ROOT), "show", f"HEAD:./notebooks/{source.name}"]
    return subprocess.run(show, capture_output=True, encoding="utf-8", check=False).stdout


def _with_parameters_of(source: Path) -> Any:
    """Our notebook, whose parameters cell ends with that of `source`. None if we have no other notebook."""
    if ".export(output)" not in (text := _our_notebook(source)):
        return None
    ours, theirs = json.loads(text), json.loads(source.read_bytes())
    our_cell, *their_cells = [
        cell
        for book in (ours, theirs)
        for cell in book["cells"]
        if "parameters" in cell["metadata"].get("tags", ())
    ]
    for cell in their_cells:
        our_cell["source"] += ["\n\n# From your copy:\n", *cell["source"]]
    return ours


def supply(source: Path, results: Path, settings: Mapping[str, object]) -> None:
    """Run a notebook for the paper. If it is an older copy, also run ours with its parameters."""
    folder, export = results / "notebooks", results / "analysis" / source.stem / EXPORT
    export.unlink(missing_ok=True)
    execute(source, folder, settings)
    if export.exists():
        return
    if not (ours := _with_parameters_of(source)):
        raise UserError(
            f"{source} does not supply what the paper needs.\n"
            "End it with `study.export(output)`, or restore the project's own notebook."
        )
    kept = (folder / source.name).replace(folder / f"{source.stem}.yours.ipynb")
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary, source.name).write_text(json.dumps(ours))
        execute(Path(temporary, source.name), folder, settings)
    say(
        f"{source} does not supply what the paper now needs, so the paper uses fslab's own notebook with "
        f"your copy's parameter values. Your copy's results are in {kept}."
    )
