"""A frame as a plot sees it: each keyword's columns checked, named for readers and put in order."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from culturemeter.analysis.estimate import share_rows
from culturemeter.analysis.marks import is_no_finding
from culturemeter.analysis.words import heading
from culturemeter.errors import CulturemeterError, listed, unknown
from culturemeter.load.languages import variety
from culturemeter.load.names import Names, as_list, short_name
from culturemeter.load.nations import nation_key
from culturemeter.plot.fonts import as_label
from culturemeter.text import labels

Columns = str | Sequence[str] | None
_OF_THE_ESTIMATE = ["low", "high", "p_adjusted", "chance"]
_SPELLINGS: dict[str, Callable[[str], object]] = {
    "language": variety,
    "nation": nation_key,
    "model": short_name,
}


class Role(NamedTuple):
    """The columns that a keyword names, and the values that it is to show."""

    columns: Columns
    order: Names = None


def readable(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame as seaborn should show it: shares in percent, and names for codes, in reading order.

    Parameters
    ----------
    frame : DataFrame
        Estimates or answers.

    Returns
    -------
    DataFrame
        The same rows, in which models, languages, nations and domains are categories.

    Examples
    --------
    >>> import culturemeter as cm
    >>> scores = cm.accuracy(cm.example_answers({"a": [4, 3], "b": [4, 1]}, ["en", "hi"]))
    >>> cm.plot.readable(scores)[["language", "estimate"]]
      language  estimate
    0  English     100.0
    1    Hindi      50.0
    """
    shown = labels.readable(frame)
    for column in shown.select_dtypes("category"):
        shown[column] = shown[column].cat.rename_categories(lambda name: as_label(str(name)))
    return shown.set_axis(frame.index)


def for_plotting(data: pd.DataFrame, value: str, **roles: Role) -> pd.DataFrame:
    """A categorical column per role, with `value`, `low`, `high`, `mark`, `source` and `p_adjusted`.

    Shares are in percent. Rows that an order leaves out are dropped, and what the data lacks is missing.
    """
    data = data.reset_index(drop=True)
    for column in [value, *(name for role in roles.values() for name in _listed(role.columns))]:
        if column not in data:
            raise unknown("column", column, map(str, data.columns))
    if not labels.is_numeric(data[value]):
        raise CulturemeterError(
            f"The column {value} holds no numbers. Name the one to draw, such as estimate."
        )
    shown = labels.readable(data)
    shown = shown.assign(p_adjusted=labels.p_of_findings(shown))
    frame = shown.reindex(columns=_OF_THE_ESTIMATE if value == "estimate" else [])
    frame = frame.reindex(columns=_OF_THE_ESTIMATE).astype(float)
    frame = frame.assign(
        value=shown[value].astype(float),
        mark=shown["mark"].astype(object).fillna("") if "mark" in shown else "",
        source=shown["source"].astype(object) if "source" in shown else "",
        decimals=labels.decimals(data, value),
        **{name: _categories(data, shown, role) for name, role in roles.items()},
    )
    if "hue" in roles:
        frame["hue_code"] = data[_listed(roles["hue"].columns)[0]] if roles["hue"].columns else ""
    return frame.assign(is_no_finding=is_no_finding(frame["mark"])).dropna(subset=list(roles))


def scale(data: pd.DataFrame, value: str) -> int:
    """What the plot multiplies this column by."""
    return 100 if share_rows(data, value).any() else 1


def axis_label(data: pd.DataFrame, value: str, label: str | None, unit: str = "%") -> str:
    """The label that was given, or the column's name with the unit that a share is drawn in."""
    if label is not None:
        return label
    return heading(value) + (f" ({unit})" if scale(data, value) == 100 else "")


def refuse_overlap(frame: pd.DataFrame, *roles: str) -> None:
    """Raise for rows that would hide one another."""
    if (repeated := frame.duplicated(list(roles))).any():
        place = listed(filter(None, frame.loc[repeated, list(roles)].iloc[0]))
        raise CulturemeterError(
            f"Several rows would be drawn at {place}. Select one, or name what tells them apart as `hue` or "
            "`col`."
        )


def panels_of(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each panel's rows, in the order of `col`."""
    return (frame[frame["col"] == title] for title in labels.levels(frame["col"]))


def _listed(columns: Columns) -> list[str]:
    return [] if columns is None else [columns] if isinstance(columns, str) else list(columns)


def _categories(data: pd.DataFrame, shown: pd.DataFrame, role: Role) -> pd.Categorical:
    columns = _listed(role.columns)
    if not columns:
        return pd.Categorical(np.full(len(data), ""))
    names = pd.Series([", ".join(map(str, row)) for row in shown[columns].to_numpy(object)], dtype=object)
    order = list(map(str, labels.levels(shown[columns[0]]) if len(columns) == 1 else names.unique()))
    if role.order is not None:
        spellings = _SPELLINGS.get(columns[0], str)
        by_code = dict(zip(map(spellings, map(str, data[columns[0]])), names, strict=True))
        # A model's full name comes first, since two owners may use one short name.
        exact = dict(zip(map(str, data[columns[0]]), names, strict=True))
        wanted = [name if name in order else exact.get(name, name) for name in as_list(role.order)]
        for name in wanted:
            if name not in order and spellings(name) not in by_code:
                raise unknown(columns[0], name, order)
        order = [name if name in order else by_code[spellings(name)] for name in wanted]
    return pd.Categorical(names.where(names.isin(order)), list(dict.fromkeys(order))).rename_categories(
        as_label
    )


def shown_rows(data: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of the data that the frame has kept, which are those that a caption may speak of."""
    return data.iloc[frame.index]
