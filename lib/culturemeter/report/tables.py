"""A table as CSV for programs, and as a grid of text for readers."""

import html
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from culturemeter.core.writing import without_formulas
from culturemeter.report import labels

Cell = list[str]  # its lines


class Grid(NamedTuple):
    header: list[Cell]
    body: list[list[Cell]]
    keys: int  # how many columns, from the left, name the row


def to_csv(frame: pd.DataFrame) -> str:
    """Tidy, with codes and with shares in percent. Text that a spreadsheet would run gets an apostrophe."""
    frame = without_formulas(labels.in_percent(frame))
    # Six digits, and no -0 or 1e-17, so that the file is the same on every machine.
    shares = {column: frame[column].round(4) + 0.0 for column in labels.SHARES if column in frame}
    return frame.assign(**shares).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def grid(
    frame: pd.DataFrame, rows: Sequence[str], columns: str | Sequence[str], value: str = "estimate"
) -> Grid:
    """`rows` name each row. `columns` lists what to show, or is the one column to spread `value` over."""
    shown = labels.readable(frame).assign(decimals=labels.decimals(frame))
    places = {key: {level: place for place, level in enumerate(labels.levels(shown[key]))} for key in rows}
    records = sorted(
        shown.to_dict("records"), key=lambda row: [places[key].get(row[key], -1) for key in rows]
    )
    if isinstance(columns, str):
        header, body = _spread(records, rows, columns, labels.levels(shown[columns]), value)
    else:
        header = [*rows, *columns]
        body = [[_cell(row, column, wide=False) for column in header] for row in records]
    wrapper = textwrap.TextWrapper(12, break_long_words=False, break_on_hyphens=False)
    return Grid([wrapper.wrap(labels.heading(name)) for name in header], body, len(rows))


def _spread(
    records: list[dict[str, Any]], rows: Sequence[str], column: str, levels: list, value: str
) -> tuple[list, list[list[Cell]]]:
    """A column per level. Estimates get one more, with the n behind each row."""
    with_n = value == "estimate" and "n" in records[0]
    body = []
    for _, group in groupby(records, lambda row: [row[key] for key in rows]):
        line = list(group)
        cells = {row[column]: _cell(row, value, wide=True) for row in line}
        if len(cells) < len(line):
            raise ValueError(f"Several rows would share a cell. Add what tells them apart to {list(rows)}.")
        body.append(
            [
                *(_cell(line[0], key, wide=False) for key in rows),
                *(cells.get(level, [""]) for level in levels),
            ]
        )
        if with_n:
            least, *more = sorted({int(row["n"]) for row in line} - {0}) or [0]
            body[-1].append([f"{least:,} to", f"{more[-1]:,}"] if more else [f"{least:,}"])
    return [*rows, *levels, *["n"] * with_n], body


def to_html(table: Grid) -> str:
    def line(tag: str, cells: list[Cell]) -> str:
        texts = (
            "<br>".join(html.escape(text).replace("$", "<span>$</span>") for text in cell) for cell in cells
        )
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in texts) + "</tr>"

    body = "".join(line("td", cells) for cells, _ in without_repeats(table.body, table.keys))
    header = line("th", table.header)
    return f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"


def _cell(row: dict[str, Any], column: str, wide: bool) -> Cell:
    value, width = row[column], 16 if wide else 24
    mark = row["mark"] if isinstance(row.get("mark"), str) and (wide or column == "estimate") else ""
    if column == "statement":  # a claim, under its number and above any published figure
        published = f"Published: {row['published']}" if row["published"] else ""
        parts = [f"{row['claim']}. {value}", published, f"Ours: {row['contrast']}"]
        return [line for part in parts for line in textwrap.wrap(part, 32)]
    if column == "verdict" and wide:
        return [
            value + "*" * bool(row.get("changed")),
            labels.number(row["estimate"], row["decimals"]) if pd.notna(row["estimate"]) else "",
        ]
    if pd.isna(value):
        reason = row.get("note") if wide or column == "estimate" else ""
        return textwrap.wrap(reason if isinstance(reason, str) else "undefined", width)
    if column == "estimate":
        return _estimate(row, mark, wide)
    if column in ("p", "p_adjusted"):
        return [labels.p_value(value)]
    if column in labels.SHARES:
        return [labels.number(value) + mark]
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    if isinstance(value, int | float):
        return [f"{value:,.10g}"]
    return textwrap.wrap(str(value), width, break_on_hyphens=False)


def _estimate(row: dict[str, Any], mark: str, wide: bool) -> Cell:
    first = labels.estimate(row, row["decimals"])
    if pd.notna(row.get("sd")):
        first += f" ± {labels.number(row['sd'])}"
    if pd.notna(row.get("numerator")):
        first += f" ({row['numerator']:.0f}/{row['denominator']:.0f})"
    if "low" not in row or (row.get("source") == "published" and pd.isna(row["low"])):
        return [first + mark]
    lines = [first + mark, labels.interval(row, row["decimals"])]
    if pd.notna(row.get("left_out")):
        lines.append(f"{row['left_out']:,.0f} left out")
    if wide and pd.notna(row.get("p_adjusted")):
        lines.append(f"p {labels.p_value(row['p_adjusted'])}")
    return lines if wide else [" ".join(lines)]


def without_repeats(body: list[list[Cell]], keys: int) -> Iterator[tuple[list[Cell], bool]]:
    """Each row with the labels that it shares with the one above left blank, and whether it shares none."""
    for above, row in zip([None, *body], body, strict=False):
        same = next(
            (index for index in range(keys - 1) if above is None or above[index] != row[index]), keys - 1
        )
        yield [[""]] * same + row[same:], same == 0
