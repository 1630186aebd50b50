"""A study's analysis as its notebook drives it: show each result, and at the end export all for the paper."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from fslab.analysis import display, latex, style
from fslab.analysis.article import Declared, check_state, float_body, require_key, value_lines
from fslab.analysis.captions import Sources, credit
from fslab.analysis.choice import NoData, choose_runs
from fslab.analysis.claims import Finding, claims_table, in_words, published
from fslab.analysis.exports import Export
from fslab.analysis.run_report.build import study_report
from fslab.analysis.shape import findings_of, part
from fslab.runs.reading import Run

P = TypeVar("P")

FIELD = re.compile(r"\{([A-Za-z0-9.-]+)\}")
WARNINGS = {
    "true": "",
    "false": "[This sentence is not true of the chosen runs and parameters.]",
    "unknown": "[The chosen runs cannot confirm this sentence.]",
}


@dataclass(frozen=True)
class _Float:
    kind: str
    body: str
    caption: str
    runs: list[str]
    figure: Figure | None = None
    png: bytes = b""


class Study(Generic[P]):
    """One study, for the chosen runs and parameters. In LaTeX, its key `a.b` is `STUDY.a.b`."""

    def __init__(
        self,
        name: str,
        parameters: P,
        runs: Sequence[str] | None = None,
        article: str = "reference",
        current_run: str | os.PathLike[str] | None = None,
    ) -> None:
        style.use()
        self.name = name
        self.parameters = parameters
        self.runs = choose_runs(name, runs, article, current_run)
        self._floats: dict[str, _Float] = {}

    @cached_property
    def values(self) -> Declared[str]:
        """The text of each value, or None if it was not measured. A notebook may add its own."""
        confidence = vars(self.parameters)["confidence"]
        general = {"confidence": lambda: f"{confidence * 100:g}%"}
        return Declared("value", general | part(self.name, "values").values(self))

    @cached_property
    def checks(self) -> Declared[bool]:
        """Whether each checked sentence holds, or None if that is open. A notebook may add its own."""
        return Declared("check", part(self.name, "values").checks(self))

    @cached_property
    def derived(self) -> list[Finding]:
        """What follows from the post's own figures."""
        return list(part(self.name, "rules").derived(self.parameters))

    def findings(self, run: Run) -> list[Finding]:
        return findings_of(self.name, run, self.parameters)

    def finding(self, claim: str, runs: Iterable[Run] | None = None) -> Finding:
        """The first finding with a figure on a claim, among the text's runs or among `runs`."""
        for run in self.runs.text if runs is None else runs:
            for finding in self.findings(run):
                if finding.id == claim and finding.evidence:
                    return finding
        raise NoData(claim)

    def has(self, table: str) -> bool:
        """Whether a figure of this table has any run to show. If not, the notebook says so."""
        if not self.runs.drawn(table):
            display.paragraph(f"None of the chosen runs has the table {table}, so there is nothing to show.")
        return bool(self.runs.drawn(table))

    def describe_runs(self) -> None:
        """Say which runs the notebook is about."""
        about = latex.listed([run.label for run in self.runs.text])
        lead = f"The text is about {about}." if about else "None of the chosen runs has measured this study."
        current = self.runs.current
        joins = current and current.name not in [run.name for run in self.runs.text]
        display.caption(lead + " Your run joins the figures and the claims." * bool(joins))

    def say(self, sentence: str, check: str | Sequence[str] = ()) -> None:
        """Show a sentence, with each `{key}` replaced by that value. It is marked unless its checks hold."""
        texts = {key: self.values[key] for key in FIELD.findall(sentence)}
        states = {check_state(self.checks[key]) for key in ([check] if isinstance(check, str) else check)}
        warning = next((WARNINGS[state] for state in ("false", "unknown") if state in states), "")
        if None in texts.values():
            warning = "[The chosen runs lack the data for this sentence.]"
        display.answer(FIELD.sub(lambda field: texts[field[1]] or "(not measured)", sentence), warning)

    def look(self, frame: pd.DataFrame, caption: str = "") -> None:
        """Show a table that the paper does not use. Cells may be text, numbers or estimates."""
        if caption:
            display.caption(caption)
        display.table(frame)

    def _lead(self, message: str, check: str) -> str:
        words = latex.escape(message)
        if check:
            words = f"\\checked{{{self.name}.{require_key(check)}}}{{{words}}}"
        return f"\\textbf{{{words}}} " * bool(message)

    def figure(
        self,
        key: str,
        figure: Figure,
        caption: str,
        runs: Sources,
        evidence: str | Iterable[str],
        message: str = "",
        check: str = "",
    ) -> None:
        """Show a figure, and keep it for `\\showfloat`. One wider than `style.COLUMN` spans both columns.

        In the paper its `message` opens the caption, and is marked unless `check` holds.
        """
        printed, caption, names = credit(caption, runs, evidence)
        graphic = f"\\fitted{{\\includegraphics{{figures/{self.name}/{require_key(key)}.pdf}}}}"
        body = float_body(
            f"{self.name}.{key}",
            "figure",
            figure.get_figwidth() > 4.5,
            printed,
            graphic,
            self._lead(message, check),
        )
        png = io.BytesIO()
        figure.savefig(png, dpi=200, format="png")
        # The layout is now settled, and solving it again for the PDF would only take time.
        figure.set_layout_engine("none")
        plt.close(figure)
        self._floats[key] = _Float("Figure", body, caption, names, figure, png.getvalue())
        display.image(png.getvalue(), figure.get_figwidth())
        display.caption(caption)

    def table(
        self,
        key: str,
        frame: pd.DataFrame,
        caption: str,
        runs: Sources,
        evidence: str | Iterable[str],
        wide: bool = False,
        align: str | None = None,
        message: str = "",
        check: str = "",
    ) -> None:
        """Show a table, and keep it, without its index, for `\\showfloat`."""
        printed, caption, names = credit(caption, runs, evidence)
        content = f"\\footnotesize\\fitted{{{latex.tabular(frame, align)}}}"
        body = float_body(
            f"{self.name}.{require_key(key)}", "table", wide, printed, content, self._lead(message, check)
        )
        self._floats[key] = _Float("Table", body, caption, names)
        self.look(frame.reset_index(drop=True), caption)

    def claims_table(self) -> pd.DataFrame:
        """The study's rows of claims.csv."""
        found = [finding for run in self.runs.all for finding in self.findings(run)]
        ordered = sorted([*found, *self.derived], key=lambda each: (not each.evidence, each.withheld))
        return claims_table(self.name, ordered)

    def claims(self) -> None:
        """Show each claim in words, with every finding on it."""
        display.table(in_words(self.claims_table()))

    def _verdict(self, claim: str) -> str:
        found = [*(finding for run in self.runs.text for finding in self.findings(run)), *self.derived]
        verdicts = [finding.verdict for finding in found if finding.id == claim]
        return next((verdict for verdict in verdicts if verdict != "untested"), "untested")

    def _definitions(self) -> Iterable[str]:
        prefix = f"{self.name}."
        yield from value_lines(self.values.everything(), prefix)
        ids = [claim["id"] for claim in published(self.name)["claims"]]
        yield from value_lines({f"{claim}.verdict": self._verdict(claim) for claim in ids})
        for key, holds in self.checks.everything().items():
            yield f"\\setcheck{{{prefix}{key}}}{{{check_state(holds)}}}\n"
        for key in dict.fromkeys([*part(self.name, "values").FLOATS, *self._floats]):
            kept = self._floats.get(key, _Float("", "", "", []))
            yield f"\\setfloat{{{prefix}{key}}}{{{kept.kind}}}{{{kept.body}}}\n"

    def _export(self) -> Export:
        # With no run of the reader's, the terminal gives the advice of the run that leads the text.
        reported = self.runs.own or self.runs.text[:1]
        return Export(
            text_runs=[run.name for run in self.runs.text],
            floats={f"{self.name}.{key}": kept.runs for key, kept in self._floats.items()},
            checks={
                f"{self.name}.{key}": check_state(holds) for key, holds in self.checks.everything().items()
            },
            reports={run.name: study_report(self.name, run, self.parameters) for run in reported},
        )

    def export(self, output: str | os.PathLike[str] | None) -> None:
        """Write all that the paper needs under `output`. With None, as in JupyterLab, write nothing."""
        if not output:
            return
        folder, figures = (Path(output, kind, self.name) for kind in ("analysis", "figures"))
        folder.mkdir(parents=True, exist_ok=True)
        figures.mkdir(parents=True, exist_ok=True)
        for key, kept in self._floats.items():
            if kept.figure:
                kept.figure.savefig(figures / f"{key}.pdf", metadata={"CreationDate": None}, dpi=300)
                (figures / f"{key}.png").write_bytes(kept.png)
                (figures / f"{key}.txt").write_text(kept.caption + "\n", encoding="utf-8")
        self.claims_table().to_csv(folder / "claims.csv", index=False)
        (folder / "values.tex").write_text("".join(self._definitions()))
        self._export().write(folder)
