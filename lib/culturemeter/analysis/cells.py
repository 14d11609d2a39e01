"""The table of accuracy by nation and language, and how it moves when a fact is left out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from culturemeter.analysis.design import shared_languages
from culturemeter.analysis.estimate import EPSILON, Row, with_shares
from culturemeter.analysis.frames import validated
from culturemeter.analysis.marks import marked
from culturemeter.analysis.panel import Panel, panels

PARTS = ("language", "nation", "interplay")


def balanced_table(panel: Panel) -> np.ndarray:
    """Accuracy by nation and language with equal domains. A cell that lacks a domain is NaN."""
    table = np.zeros((len(panel.nations), len(panel.columns)))
    domains = len(np.unique(panel.domain))
    for row, scores, shares, _ in _strata(panel):
        table[row] += (scores * shares).sum(axis=0) / domains
    return table


def table_shifts(panel: Panel) -> sparse.csr_array:
    """Cluster × cell: the jackknife's shifts of the flattened table. A cell's squares sum to its variance.

    They are NaN where a cell has a single cluster in some domain.
    """
    clusters = np.unique(panel.cluster)
    width = len(panel.columns)
    shifts = sparse.csr_array((len(clusters), len(panel.nations) * width))
    for row, scores, shares, cluster in _strata(panel):
        members, place = np.unique(cluster, return_inverse=True)
        parts, totals = np.zeros((2, len(members), width))
        np.add.at(parts, place, np.nan_to_num(shares))
        np.add.at(totals, place, np.nan_to_num(shares) * scores)
        count = np.count_nonzero(parts, axis=0).clip(1)
        moves = np.sqrt(1 - 1 / count) * (totals - totals.sum(axis=0) * parts)
        moves /= np.where(parts < 1 - EPSILON, 1 - parts, np.nan)
        where = np.meshgrid(clusters.searchsorted(members), row * width + np.arange(width), indexing="ij")
        shifts += sparse.csr_array((moves.ravel(), tuple(axis.ravel() for axis in where)), shifts.shape)
    return shifts / len(np.unique(panel.domain))


def variation(answers: pd.DataFrame) -> pd.DataFrame:
    """Per model, the share of the variation in its nation × language table that each `part` holds.

    The table has equal domains, and the languages in which every nation was asked about.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.

    Returns
    -------
    DataFrame
        A row per model and `part`, which is language, nation or their interplay. `estimate` is its share of
        the sum of squares, `spread` its root mean square, and `noise` the share that the sampling of facts
        alone would give it.

    Notes
    -----
    It is the two-way analysis of variance of the table's cells. The noise is from a jackknife over facts.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.variation(answers)[["part", "estimate", "noise"]].round(2)
            part  estimate  noise
    0   language      0.57   0.02
    1     nation      0.24   0.08
    2  interplay      0.18   0.14
    """
    rows, by = validated(answers)
    results = [key | part for key, panel in panels(rows, by) for part in _parts(panel)]
    columns = ["model", "part", "estimate", "spread", "noise", "n", "languages", "note"]
    return marked(with_shares(pd.DataFrame(results, columns=columns), "estimate", "spread", "noise"), answers)


def _parts(panel: Panel) -> list[Row]:
    panel = panel.only(shared_languages(panel))
    table = balanced_table(panel)
    is_whole = ~np.isnan(table).any(axis=1)
    table = table[is_whole]
    about = {"n": len(np.unique(panel.cluster)), "languages": " ".join(panel.columns)}
    if min(table.shape) < 2 or np.ptp(table) < EPSILON:
        reason = "it takes two nations with every domain, asked about in the same two languages"
        note = f"undefined: {reason if min(table.shape) < 2 else 'all cells are the same'}"
        return [about | {"part": part, "note": note} for part in PARTS]
    nations, languages = (np.full((size, size), 1 / size) for size in table.shape)
    between_nations, between_languages = (np.eye(len(mean)) - mean for mean in (nations, languages))
    projections = [
        np.kron(nations, between_languages),
        np.kron(between_nations, languages),
        np.kron(between_nations, between_languages),
    ]
    shifts = table_shifts(panel)[:, np.flatnonzero(is_whole.repeat(table.shape[1]))]
    covariance = (shifts.T @ shifts).toarray()
    whole = table.var() * table.size
    return [
        about
        | {
            "part": part,
            "estimate": (squares := ((projection @ table.ravel()) ** 2).sum()) / whole,
            "spread": np.sqrt(squares / table.size),
            "noise": (projection * covariance).sum() / whole,
            "note": panel.note,
        }
        for part, projection in zip(PARTS, projections, strict=True)
    ]


def _strata(panel: Panel) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Per nation and domain: the nation's row, and its entities' scores, shares of weight and clusters."""
    in_domains = [panel.domain == domain for domain in np.unique(panel.domain)]
    for row, nation in enumerate(panel.nations):
        in_nation = panel.nation == nation
        for in_cell in (in_nation & in_domain for in_domain in in_domains):
            weight = panel.weights[in_cell]
            total = weight.sum(axis=0)
            if not in_cell.any():
                yield row, np.zeros((1, len(total))), np.full((1, len(total)), np.nan), panel.cluster[:1]
            else:
                yield (
                    row,
                    np.nan_to_num(panel.scores[in_cell]),
                    weight / np.where(total, total, np.nan),
                    panel.cluster[in_cell],
                )
