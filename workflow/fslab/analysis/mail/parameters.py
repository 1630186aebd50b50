"""What a reader can change in the mail notebook, where each parameter is explained."""

from collections.abc import Sequence
from dataclasses import dataclass

from fslab.analysis.parameters import NotebookParameters, require_between, require_list

SETTINGS = (
    *("off", "zle", "lzjb", "lz4"),
    *(f"gzip-{level}" for level in range(1, 10)),
    *(f"zstd-{level}" for level in range(1, 20)),
)


@dataclass(frozen=True)
class Parameters(NotebookParameters):
    study = "mail"

    tolerance: float
    space_weight: float
    tabulated: Sequence[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("tolerance", self.tolerance, 0, 1)
        require_between("space_weight", self.space_weight, 0, 1)
        require_list("tabulated", self.tabulated, SETTINGS)
