"""Showing text, tables and figures in a notebook, with nothing cut short."""

import html
from collections.abc import Callable
from typing import Any

import pandas as pd
from IPython import display as ipython

from fslab.analysis import latex

_display: Callable[..., Any] = ipython.display

# Jupyter would otherwise read the text between two dollar signs as mathematics.
PLAIN = "tex2jax_ignore mathjax_ignore"


def _show(markup: str, text: str) -> None:
    _display({"text/html": f'<div class="{PLAIN}">{markup}</div>', "text/plain": text}, raw=True)


def paragraph(text: str, style: str = "") -> None:
    _show(f'<p style="max-width: 60em; {style}">{html.escape(text)}</p>', text)


def answer(text: str, warning: str = "") -> None:
    """A sentence that follows from the data, set off by a bar."""
    colour = "#D55E00" if warning else "#0173B2"
    style = f"border-left: 3px solid {colour}; padding-left: 0.7em; margin-bottom: 0.3em"
    paragraph(f"{text} {warning}".strip(), style)


def labelled(label: str, result: str, key: str) -> None:
    """One line: what a result is, the result, and the key by which the paper quotes it."""
    cells = [
        (label, "flex: 0 1 34em"),
        (result, "flex: 0 1 14em; font-weight: bold"),
        (key, "font-family: monospace; color: #777"),
    ]
    spans = "".join(f'<span style="{style}">{html.escape(text)}</span>' for text, style in cells)
    _show(f'<div style="display: flex; gap: 1em">{spans}</div>', f"{label} {result} ({key})")


def heading(text: str) -> None:
    _show(f"<h3>{html.escape(text)}</h3>", text)


def caption(text: str) -> None:
    paragraph(text, "font-style: italic")


def image(png: bytes, inches: float) -> None:
    picture: Callable[..., Any] = ipython.Image
    _display(picture(png, width=round(150 * inches)))


def table(frame: pd.DataFrame) -> None:
    """Every row and column. Text is aligned left, and the index is shown if it has a name."""
    if frame.empty:
        return paragraph("No rows.")
    texts = frame.astype(object).map(latex.plain_cell)
    named = any(frame.index.names)
    wordy = [index for index, (_, column) in enumerate(texts.items()) if column.str.len().max() > 24]
    styled = texts.style.format(escape="html").format_index(escape="html").format_index(escape="html", axis=1)
    left = [{"selector": f".col{index}", "props": "text-align: left"} for index in wordy]
    styled = styled.set_table_styles(left) if named else styled.set_table_styles(left).hide(axis="index")
    return _show(styled.to_html(), texts.to_string(index=named))
