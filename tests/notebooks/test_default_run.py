"""Every notebook through papermill, as `culturemeter run` and a user would run it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest

from culturemeter import CulturemeterError
from culturemeter.load import paths
from culturemeter.load.selection import CONTROLS, Selection
from culturemeter.saving import outputs
from culturemeter_harness.cli import main
from culturemeter_harness.report import runner
from culturemeter_harness.report.notebooks import Notebook, notebooks

COMMITTED = paths.KIT / "figures"
ON_BUILDING = "translations|builder"
# Python runs this as it starts. In a kernel, the library then finds the harness only for the named notebooks.
HIDING_THE_HARNESS = """
import importlib.util, os, re, sys

def find_spec(name, *rest, truly=importlib.util.find_spec):
    if name == "culturemeter_harness":
        cells = "".join(get_ipython().user_ns["In"])
        if not re.search(f'Study."({os.environ["WITH_THE_HARNESS"]})"', cells):
            return None
    return truly(name, *rest)

if "ipykernel_launcher" in sys.orig_argv:
    importlib.util.find_spec = find_spec
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the command of a wheel built here, away from the checkout, with no benchmark and no torch."""
    folder = tmp_path_factory.mktemp("an installed kit")
    site = folder / "site"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=paths.KIT, check=True
    )
    install = ["pip", "install", "-q", "--no-deps", "--no-index", "--target", site, *folder.glob("*.whl")]
    subprocess.run([sys.executable, "-m", *install], check=True)
    for name in ("torch", "transformers", "jieba", "tiktoken"):
        (site / f"{name}.py").write_text("raise ImportError('the default run must not need this')")
    (site / "sitecustomize.py").write_text(HIDING_THE_HARNESS)
    absent = dict.fromkeys(["CULTUREMETER_DATA", "CULTUREMETER_RESULTS"], str(folder / "absent"))

    def command(*arguments, cwd, with_the_harness=ON_BUILDING, fails=False):
        done = subprocess.run(
            [site / "bin/culturemeter", *arguments],
            cwd=cwd,
            env=os.environ | absent | {"PYTHONPATH": str(site), "WITH_THE_HARNESS": with_the_harness},
            capture_output=True,
            text=True,
        )
        assert bool(done.returncode) == fails, done.stderr
        return done

    return command


@pytest.fixture(scope="module")
def default_run(installed, tmp_path_factory):
    """Only the notebooks on building a benchmark may have the harness. The rest need just the library."""
    folder = tmp_path_factory.mktemp("default run")
    assert installed("run", "--out", "out", cwd=folder).stdout.endswith(f"{folder / 'out/index.html'}\n")
    return folder / "out"


def files(folder, *suffixes):
    return sorted(path.relative_to(folder) for suffix in suffixes for path in folder.glob(f"*/*.{suffix}"))


def test_the_committed_results_are_what_the_code_gives(default_run):
    assert files(default_run, "csv", "tex", "png") == files(COMMITTED, "csv", "tex", "png")
    for folder in default_run, COMMITTED:
        gallery = (folder / "README.md").read_text("utf-8")
        assert all(str(name) in gallery for name in files(default_run, "csv", "png"))
    for name in files(default_run, "csv"):
        pd.testing.assert_frame_equal(
            pd.read_csv(default_run / name), pd.read_csv(COMMITTED / name), atol=2e-3, obj=str(name)
        )


def test_the_harness_is_truly_kept_from_the_kernels(installed, tmp_path):
    done = installed("run", "--only", "builder", cwd=tmp_path, with_the_harness="none", fails=True)
    assert "culturemeter_harness, which is not installed" in done.stderr


def test_every_result_comes_in_both_formats(default_run):
    for first, second in [("tex", "csv"), ("png", "pdf"), ("pdf", "png")]:
        assert {name.with_suffix(f".{second}") for name in files(default_run, first)} <= set(
            files(default_run, second)
        )
    assert len(list(default_run.glob(f"*/{outputs.MANIFEST}"))) == len(notebooks())


def test_the_report_shows_every_result_and_needs_nothing_from_elsewhere(default_run):
    pages = {path: path.read_text("utf-8") for path in default_run.rglob("*.html")}
    linked = set()
    for path, page in pages.items():
        anchors = re.findall(r' id="([^"]+)"', page)
        assert len(anchors) == len(set(anchors))
        for name, anchor in re.findall(r'(?:href|src)="(?!data:)([^"#]*)#?([^"]*)"', page):
            target = (path.parent / name).resolve() if name else path
            assert target.is_file(), (path.name, name)
            assert not anchor or f' id="{anchor}"' in pages[target], (path.name, anchor)
            linked.add(target)
    assert {default_run / name for name in files(default_run, "csv", "tex", "png", "pdf", "html")} <= linked


@pytest.mark.parametrize("width", [1300, 390])
def test_the_report_reads_offline_in_a_browser(default_run, browser, width):
    page = browser.new_context(viewport={"width": width, "height": 800}, offline=True).new_page()
    page.goto((default_run / "index.html").as_uri())
    assert len(page.inner_text("body").split()) < 2500
    assert page.inner_text("h2") == "XNationQA"
    for path in [*default_run.glob("*.html"), default_run / "executed/06_decoupling.html"]:
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        page.evaluate("Promise.all([...document.images].map(one => (one.loading = 'eager', one.decode())))")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
    page.goto((default_run / "paper-xnationqa.html").as_uri())
    card = page.locator("#accuracy-by_language-table")
    card.locator(".table").evaluate("one => one.scrollLeft = one.scrollWidth")
    assert card.locator("th[scope]").first.bounding_box()["x"] >= card.bounding_box()["x"]
    for kind, suffix in {"CSV": "csv", "LaTeX": "tex"}.items():
        with page.expect_download() as download:
            card.get_by_text(f"Download {kind}").click()
        assert (
            download.value.path().read_bytes()
            == (default_run / f"accuracy/by_language.{suffix}").read_bytes()
        )


def test_every_result_says_truly_where_its_numbers_are_from_and_what_they_rest_on(default_run):
    for notebook in notebooks():
        for output in outputs.read(default_run / notebook.name)["outputs"]:
            about = notebook.name, output["name"]
            is_published = bool(re.search("published|printed", output["caption"], re.IGNORECASE))
            assert is_published == ("published" in output["source"]) or about == ("xfakt", "error_rates"), (
                about
            )
            assert "Model-labelled" not in output["caption"] or output["source"] == "model-labelled", about
            assert output["n"] != "no n", about


def test_copied_notebooks_are_edited_kept_and_run(installed, tmp_path):
    installed("init", cwd=tmp_path)
    copy = tmp_path / "notebooks/01_benchmark.ipynb"
    copy.write_text(copy.read_text("utf-8").replace("In all:", "Edited:"), "utf-8")
    assert "are kept" in installed("init", cwd=tmp_path).stderr
    (tmp_path / "given.yaml").write_text("threshold: 0.5\nresamples: 50\n")
    installed("run", "--only", "benchmark", "-f", "given.yaml", "--resamples", "2000", cwd=tmp_path)
    parameters = outputs.read(tmp_path / "figures")["notebooks"]["benchmark"]["parameters"]
    assert (parameters["threshold"], parameters["resamples"]) == (0.5, 2000)
    assert "Edited: 1,760 entities" in (tmp_path / "figures/paper-xnationqa.html").read_text("utf-8")


def test_every_table_compiles_and_fits_its_page(default_run, compile_latex):
    log = compile_latex([(default_run / name).read_text("utf-8") for name in files(default_run, "tex")])
    assert "Overfull" not in log
    assert "too large" not in log


def test_papermill_alone_refuses_a_misspelled_parameter(tmp_path):
    with pytest.raises(
        papermill.PapermillExecutionError, match=r"Unknown parameter 'langauges'\. Did you mean languages"
    ):
        papermill.execute_notebook(
            notebooks()[0].path, None, {"langauges": "hi", "output_dir": str(tmp_path)}, progress_bar=False
        )


def test_the_narrowest_selection_runs_through(tmp_path, without_kernels):
    narrow = ["-p", "models", "flan-t5-small", "-p", "languages", "hi", "--nations", "Japan"]
    assert main(["run", "--out", str(tmp_path), *narrow, "--domains", "monuments", "--resamples", "200"]) == 0
    table = pd.read_csv(tmp_path / "accuracy/nation_by_language.csv")
    assert table[["model", "nation", "language", "mark"]].to_numpy().tolist() == [
        ["google/flan-t5-small", "JPN", "hin_Deva", "°†"]
    ]
    assert pd.read_csv(tmp_path / "western_bias/gaps.csv")["note"].str.startswith("undefined").all()


def test_a_users_model_joins_every_notebook_and_the_recorded_runs_are_untouched(
    real_items, tiny_model, tmp_path, own_results, without_kernels
):
    recorded = {path: path.stat().st_mtime_ns for path in paths.RECORDED.rglob("*")}
    model = shutil.copytree(tiny_model("llama"), tmp_path / "a_b&c%<i> $1$")
    chosen = ["-p", "models", json.dumps([model.name, "granite-3.3-2b-instruct"]), "--resamples", "200"]
    assert (
        main(["run", "--model", str(model), "--sample", "36", "--out", str(tmp_path / "out"), *chosen]) == 0
    )
    tables = {name: pd.read_csv(tmp_path / "out" / name) for name in files(tmp_path / "out", "csv")}
    without = [
        name.as_posix()
        for name, table in tables.items()
        if "model" in table and not table.isin([model.name]).any(axis=None)
    ]
    # These take runs on Belebele, or on the variants of names.
    assert [name for name in without if not re.search("/belebele|^names/", name)] == []
    assert not (tmp_path / "out/belebele").exists()
    assert len(list(own_results.rglob("run.json"))) == 1
    assert recorded == {path: path.stat().st_mtime_ns for path in paths.RECORDED.rglob("*")}


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("1 / 0", r"failed with ZeroDivisionError.*failed\.ipynb"),
        ("study.table('a b', frame, '', ['n'], [])", "^'a b' cannot name a table"),
    ],
)
def test_a_failing_notebook_leaves_the_earlier_files(tmp_path, failure, message):
    def notebook(name, number, *more):
        sources = [
            "output_dir = None",
            "import pandas as pd\nfrom culturemeter import Study",
            f"study, frame = Study({name!r}, globals()), pd.DataFrame({{'n': [{number}]}})",
            "study.table('t', frame, '', ['n'], [])\nstudy.save()",
            *more,
        ]
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        cells[0].metadata["tags"] = ["parameters"]
        # No kernel of this name is installed.
        kernel = {"name": "absent", "display_name": "Absent", "language": "python"}
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / f"{name}.ipynb"
        )
        return Notebook(tmp_path / f"{name}.ipynb")

    outputs.publish(tmp_path / "out/good", {"t.csv": b"earlier"})
    with pytest.raises(CulturemeterError, match=message):
        runner.run_notebooks([notebook("bad", 1, failure), notebook("good", 2)], {}, tmp_path / "out")
    assert (tmp_path / "out/good/t.csv").read_bytes() == b"earlier"
    assert not (tmp_path / "out/bad").exists()


def test_publishing_removes_only_its_own_stale_files(tmp_path):
    def publish(name):
        outputs.publish(
            tmp_path, {name: b"", outputs.MANIFEST: json.dumps({"outputs": [{"files": [name]}]}).encode()}
        )

    (tmp_path / "notes.csv").write_text("the user's")
    publish("old.csv")
    publish("new.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == [outputs.MANIFEST, "new.csv", "notes.csv"]


@pytest.mark.parametrize("notebook", notebooks(), ids=lambda notebook: notebook.name)
def test_a_notebooks_own_parameters_come_first(notebook):
    shared = {*Selection.parameters(), "resamples", "seed", "output_dir", "width", "intervals", "model_names"}
    is_shared = [name in shared for name in notebook.defaults if name != "threshold"]
    assert is_shared == sorted(is_shared)
    assert {"input_dir", "output_dir"} <= set(notebook.defaults)


@pytest.mark.parametrize("notebook", notebooks(), ids=lambda notebook: notebook.name)
def test_a_notebook_opens_with_its_answer_and_each_section_ends_in_words(notebook, default_run):
    *cells, _ = nbformat.read(default_run / "executed" / notebook.path.name, 4).cells
    sections = [[]]
    for cell in cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            sections.append([])
        sections[-1] += [output.get("data", {}) for output in cell.get("outputs", [])]
    headline = outputs.read(default_run / notebook.name)["headlines"][0]
    assert sections[0][0]["text/plain"].startswith(headline)
    endings = [section[-1].get("text/html", "") for section in sections[1:]]
    assert endings
    assert [ending for ending in endings if not ending.endswith("</p>")] == []


def test_the_models_that_know_nothing_are_in_the_audit_alone(default_run):
    tables = {name: pd.read_csv(default_run / name) for name in files(default_run, "csv")}
    showing = {
        name.parts[0] for name, rows in tables.items() if rows.filter(["model"]).isin(CONTROLS).any(axis=None)
    }
    assert showing == {"audit"}
    marks = tables[Path("audit/no_knowledge.csv")].query("measure == 'Accuracy'").set_index("model")["mark"]
    assert set(marks.dropna().index) == set(CONTROLS)


def test_notebooks_are_stored_without_outputs():
    stored = [nbformat.read(path, 4) for path in paths.NOTEBOOKS.glob("*.ipynb")]
    assert len(stored) == len(notebooks()) + 1
    assert not any(cell.get("outputs") for notebook in stored for cell in notebook.cells)
