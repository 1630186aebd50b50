"""What the notebook lets a reader change."""

from dataclasses import dataclass

from fslab.analysis.parameters import NotebookParameters, refuse, require_between


@dataclass(frozen=True)
class Parameters(NotebookParameters):
    """`location` is a scratch folder's label, which `data.require_location` checks against the runs."""

    study = "images"

    location: str | None
    write_share: float
    encrypted: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("write_share", self.write_share, 0, 1)
        if self.encrypted not in (True, False):
            raise refuse("encrypted", self.encrypted, "Choose True or False, without quotation marks.")
