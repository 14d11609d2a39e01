"""One table as CSV for programs, LaTeX for papers and HTML for the notebook."""

import html
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from culturemeter.report import labels

Cell = list[str]  # its lines
LINES_PER_PAGE = 52
_TEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
}


class Grid(NamedTuple):
    header: list[Cell]
    body: list[list[Cell]]
    keys: int  # how many columns, from the left, name the row


def to_csv(frame: pd.DataFrame) -> str:
    """Tidy, with codes and with shares in percent. Text that a spreadsheet would run gets an apostrophe."""
    frame = labels.in_percent(frame)
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        frame[column] = frame[column].map(
            lambda text: f"'{text}" if str(text).startswith(tuple("=+-@\t\r")) else text
        )
    # Six digits, and no -0 or 1e-17, so that the file is the same on every machine.
    shares = {column: frame[column].round(4) + 0.0 for column in labels.SHARES if column in frame}
    return frame.assign(**shares).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def grid(
    frame: pd.DataFrame, rows: Sequence[str], columns: str | Sequence[str], value: str = "estimate"
) -> Grid:
    """`rows` name each row. `columns` lists what to show, or is the one column to spread `value` over."""
    shown = labels.readable(frame).assign(decimals=1 + labels.is_unitless(frame).to_numpy())
    places = {key: {level: place for place, level in enumerate(labels.levels(shown[key]))} for key in rows}
    records = sorted(
        shown.to_dict("records"), key=lambda row: [places[key].get(row[key], -1) for key in rows]
    )
    if not isinstance(columns, str):
        header = [*rows, *columns]
        body = [[_cell(row, column, wide=False) for column in header] for row in records]
    else:
        spread = labels.levels(shown[columns])
        lines: dict[tuple, list[Cell]] = {}
        if shown.duplicated([*rows, columns]).any():
            raise ValueError(f"Several rows would share a cell. Add what tells them apart to {list(rows)}.")
        for row in records:
            line = lines.setdefault(
                tuple(row[key] for key in rows),
                [_cell(row, key, False) for key in rows] + [[""]] * len(spread),
            )
            line[len(rows) + spread.index(row[columns])] = _cell(row, value, wide=True)
        header, body = [*rows, *spread], list(lines.values())
    return Grid(
        [
            textwrap.wrap(labels.heading(name), 14, break_long_words=False, break_on_hyphens=False)
            for name in header
        ],
        body,
        len(rows),
    )


def to_html(table: Grid, caption: str) -> str:
    def line(tag: str, cells: list[Cell]) -> str:
        texts = (
            "<br>".join(html.escape(text).replace("$", "<span>$</span>") for text in cell) for cell in cells
        )
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in texts) + "</tr>"

    body = "".join(line("td", cells) for cells, _ in _without_repeats(table.body, table.keys))
    header = line("th", table.header)
    return f"<p>{html.escape(caption)}</p><table><thead>{header}</thead><tbody>{body}</tbody></table>"


def to_latex(table: Grid, caption: str, label: str) -> str:
    """Floats of at most a page each, which need only booktabs."""
    floats = []
    for page, body in enumerate(_pages(table.body)):
        lines = [
            r"\begin{table*}[tp]",
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{_tex(caption)}}}\label{{tab:{label}}}"
            if page == 0
            else rf"Table~\ref{{tab:{label}}}, continued\par",
            rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
            r"\toprule",
            _tex_row(table.header),
        ]
        for index, (cells, starts_group) in enumerate(_without_repeats(body, table.keys)):
            lines += [r"\midrule"] * (index == 0 or (starts_group and table.keys > 1)) + [_tex_row(cells)]
        floats.append("\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""]))
    return "% Needs \\usepackage{booktabs}\n" + "\n".join(floats)


def _cell(row: dict[str, Any], column: str, wide: bool) -> Cell:
    value, width = row[column], 16 if wide else 28
    mark = row["mark"] if isinstance(row.get("mark"), str) and (wide or column == "estimate") else ""
    if column == "statement":  # a claim, under its number and above any published figure
        published = f"Published: {row['published']}" if row["published"] else ""
        return textwrap.wrap(f"{row['claim']}. {value}", width) + textwrap.wrap(published, width)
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
    if row.get("source") == "published":
        return [first]
    lines = [first + mark, labels.interval(row, row["decimals"])]
    if pd.notna(row.get("left_out")):
        lines.append(f"{row['left_out']:,.0f} left out")
    if wide and pd.notna(row.get("p_adjusted")):
        lines.append(f"p {labels.p_value(row['p_adjusted'])}")
    return lines if wide else [" ".join(lines)]


def _without_repeats(body: list[list[Cell]], keys: int) -> Iterator[tuple[list[Cell], bool]]:
    """Each row with the labels that it shares with the one above left blank, and whether it shares none."""
    for above, row in zip([None, *body], body, strict=False):
        same = next(
            (index for index in range(keys - 1) if above is None or above[index] != row[index]), keys - 1
        )
        yield [[""]] * same + row[same:], same == 0


def _pages(body: list[list[Cell]]) -> list[list[list[Cell]]]:
    pages: list[list[list[Cell]]] = [[]]
    used = 0
    for row in body:
        height = max(map(len, row))
        if used + height > LINES_PER_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages


def _tex_row(cells: list[Cell]) -> str:
    def stacked(cell: Cell) -> str:
        lines = r" \\ ".join(map(_tex, cell))
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{lines}\end{{tabular}}" if len(cell) > 1 else lines

    return " & ".join(map(stacked, cells)) + r" \\"


def _tex(text: str) -> str:
    """pdflatex knows accented Latin letters. Any other character is written as its code point."""

    def escaped(character: str) -> str:
        base = unicodedata.normalize("NFD", character)[0]
        known = character.isprintable() and base.isascii() and ord(character) < 0x100
        return _TEX.get(character) or (character if known else f"(U+{ord(character):04X})")

    return "".join(map(escaped, text))
