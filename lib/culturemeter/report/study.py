"""What every notebook starts from: its parameters, the answers that they select, and a place for results."""

import html
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure

from culturemeter.analysis.baselines import baseline_answers
from culturemeter.analysis.findings import second_option_group
from culturemeter.analysis.frames import chance
from culturemeter.core.errors import CulturemeterError, one_of
from culturemeter.report import labels, latex, marks, outputs, provenance, style, tables
from culturemeter.report.catalogue import notebooks
from culturemeter.report.parameters import check_values, refuse_unknown_injected
from culturemeter.report.selection import Selection, in_project

# Where a result's numbers come from. What is worked out from published numbers alone counts as published.
SOURCES = ("measured", "published", "measured and published", "model-labelled")
_PIXELS_PER_INCH = 80


class Study:
    """A notebook's `name` and its `globals()`. Results are shown at once, and saved together by `save`."""

    def __init__(self, name: str, parameters: Mapping[str, Any], **fixed: Any) -> None:
        refuse_unknown_injected(parameters)
        check_values(parameters)
        self.selection = Selection.from_parameters({**parameters, **fixed})
        self.folder = in_project(parameters.get("output_dir") or "figures") / name
        self.resampling = {key: parameters[key] for key in ("resamples", "seed") if key in parameters}
        self._notebook = next((one for one in notebooks() if one.name == name), None)
        self._parameters = dict(parameters)
        self._files: dict[str, bytes] = {}
        self._outputs: dict[tuple[str, str], dict[str, Any]] = {}
        self._grids: dict[str, tables.Grid] = {}
        self._findings: dict[str, bool] = {}  # whether each is a headline

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The selected models' answers on the benchmark as released."""
        return self.selection.answers()

    @cached_property
    def with_baselines(self) -> pd.DataFrame:
        """`answers`, and the baselines' on every question that one of the models was asked."""
        baselines = baseline_answers(self.selection.flags(), self.answers, self.resampling.get("seed", 0))
        return pd.concat([self.answers, baselines], ignore_index=True)

    @property
    def chance(self) -> float:
        return chance(self.answers)

    def marked(self, estimates: pd.DataFrame) -> pd.DataFrame:
        return marks.marked(estimates, self.answers, second_option_group(self.selection.flags()))

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        rows: Sequence[str],
        columns: str | Sequence[str],
        value: str = "estimate",
        *,
        source: str = "measured",
        n: str | pd.DataFrame = "",
    ) -> None:
        """The CSV file holds the whole frame. `tables.grid` lays out what is shown and typeset.

        `n` says what the numbers rest on, in words or by another frame, where this one does not.
        """
        if frame.empty:
            print(f"These runs and parameters give no rows for the table {name}.")
            return
        caption = " ".join([caption, *labels.footnotes(frame)])
        grid = self._grids[name] = tables.grid(frame, rows, columns, value)
        files = {"csv": tables.to_csv(frame).encode(), "tex": latex.to_latex(grid, caption, name).encode()}
        self._keep("table", name, files, caption=caption, source=source, n=_n(n) or _n(frame))
        display(HTML(f"<p>{html.escape(caption)}</p>{tables.to_html(grid)}"))

    def figure(
        self, name: str, figure: Figure | None, *, source: str = "measured", n: str | pd.DataFrame = ""
    ) -> None:
        if figure is None:
            print(f"These runs and parameters give nothing to draw for the figure {name}.")
            return
        files, size = style.render(figure), (_PIXELS_PER_INCH * figure.get_size_inches()).round().astype(int)
        caption = ". ".join(" ".join(text.get_text().split()) for text in figure.texts) or name
        about = {"caption": caption, "source": source, "n": _n(n) or figure.get_label()}
        self._keep("figure", name, files, **about, size=size.tolist())
        display(Image(files["png"], width=size[0]))

    def say(self, template: str, rows: pd.DataFrame | None = None, *, headline: bool = False) -> None:
        """A finding in words: the template once, or filled in from each row. A `headline` opens the report.

        Besides the rows' columns it may use `{percent}`, `{points}` or `{value}`: the estimate with its
        interval and, for a test, Holm's p.
        """
        sentences = [template] * bool(template) if rows is None else labels.sentences(template, rows)
        self._findings |= {
            sentence: headline or self._findings.get(sentence, False) for sentence in sentences
        }
        display(HTML("".join(f"<p>{html.escape(sentence)}</p>" for sentence in sentences)))

    def save(self) -> None:
        """Until now nothing was written, so a notebook that fails leaves the earlier files as they were."""
        findings = sorted(self._findings, key=lambda sentence: sentence[:1] in labels.FOOTNOTES)
        manifest = provenance.made_from(self._notebook, self._parameters, self.selection) | {
            "headlines": [sentence for sentence in findings if self._findings[sentence]],
            "findings": findings,
            "outputs": list(self._outputs.values()),
        }
        about = {
            outputs.TABLES: outputs.as_json(self._grids, None),
            outputs.MANIFEST: outputs.as_json(manifest),
        }
        outputs.publish(self.folder, self._files | about)
        print(f"Saved {len(self._files)} files in {self.folder}")

    def _keep(self, kind: str, name: str, files: Mapping[str, bytes], **about: Any) -> None:
        if not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise CulturemeterError(f"{name!r} cannot name a {kind}. Use letters, digits, - and _.")
        one_of("source", about["source"], SOURCES)
        named = {f"{name}.{suffix}": content for suffix, content in files.items()}
        self._files |= named
        about["n"] = about["n"] or "no n"
        self._outputs[kind, name] = {"kind": kind, "name": name, **about, "files": list(named)}


def _n(given: str | pd.DataFrame) -> str:
    return given if isinstance(given, str) else labels.sample_size(given)
