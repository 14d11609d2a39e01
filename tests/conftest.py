import functools
import gc
import http.server
import shutil
import subprocess
import threading
import warnings
from contextlib import ExitStack

import matplotlib as mpl
import pandas as pd
import pytest
from huggingface_hub import constants as hub
from hypothesis import settings

import culturemeter as cm
from culturemeter.load import paths
from culturemeter.load.files import digest
from culturemeter.text.model_names import rank_models
from culturemeter.text.widths import set_default_width
from culturemeter_harness.report.notebooks import notebooks
from made_up_data import write_lines, write_made_up_data
from mock_server import MockServer
from notebook_tools import executed
from scripted import made_up_release

# With torch and pandas loaded, every full collection walks millions of objects.
gc.set_threshold(200_000)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail where data, a model or a program is missing"
    )


def pytest_collection_modifyitems(items):
    """The slowest files go first, or one worker would end on them while the others wait."""
    slow = ("default_run", "lab", "real_server", "calibration")
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in slow)


@pytest.fixture(scope="session")
def unavailable(request):
    return pytest.fail if request.config.getoption("--no-skips") else pytest.skip


@pytest.fixture(autouse=True)
def own_results(tmp_path, monkeypatch):
    """No test reads or writes the developer's own runs, or sends their key."""
    monkeypatch.setenv("CULTUREMETER_RESULTS", str(tmp_path / "my_results"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return tmp_path / "my_results"


@pytest.fixture(autouse=True)
def own_names():
    """No test sees the names, colours, width or theme that another set."""
    cm.name_models(None)
    rank_models([])
    set_default_width(None)
    with mpl.rc_context():
        yield


@pytest.fixture
def without_kernels(monkeypatch):
    """The notebooks' cells run in this process, and figures are built but not saved as images.

    That takes a third of the time. The default run goes through papermill, and renders everything.
    """
    from culturemeter_harness.report import runner

    def execute(notebook, parameters, scratch, out, **kernel):
        executed(notebook, parameters)
        (scratch / notebook.path.name).write_text('{"cells": [], "metadata": {"papermill": {}}}')

    monkeypatch.setattr(runner, "_execute", execute)
    monkeypatch.setattr(runner, "_workers", lambda: 1)
    monkeypatch.setattr("culturemeter.study.render", lambda figure: {"png": b"image", "pdf": b""})


@pytest.fixture
def run_notebook(without_kernels, tmp_path):
    """Runs a notebook in this process, and gives a reader of the tables that it wrote."""

    def run(name, **parameters):
        executed(*notebooks(name), parameters | {"output_dir": tmp_path / "tables"})
        return lambda table: pd.read_csv(tmp_path / "tables" / name / f"{table}.csv")

    return run


@pytest.fixture(scope="session")
def real_items(unavailable):
    try:
        return cm.load_items("xnationqa")
    except cm.CulturemeterError as error:
        unavailable(f"XNationQA cannot be had: {error}")


@pytest.fixture
def made_up_benchmark(monkeypatch):
    """For the length of a test, XNationQA is 16 questions of our own."""
    monkeypatch.setattr("culturemeter_harness.papers.xnationqa.data.read", lambda *_: made_up_release())
    return cm.load_items()


@pytest.fixture(scope="session")
def real_data(unavailable):
    """A path under CULTUREMETER_DATA."""

    def found(name):
        folder = paths.local_data()
        if folder is None or not (folder / name).exists():
            unavailable(f"{name} is not under CULTUREMETER_DATA")
        return folder / name

    return found


@pytest.fixture
def own_data(tmp_path, monkeypatch, serve):
    """A data folder with a made-up Belebele and KULTURE Bench, empty caches, and a Hub that has nothing."""
    folder = write_made_up_data(tmp_path / "data")
    monkeypatch.setenv("CULTUREMETER_DATA", str(folder))
    monkeypatch.setenv("CULTUREMETER_CACHE", str(tmp_path / "cache"))
    (tmp_path / "upstream").mkdir()
    upstream = serve(tmp_path / "upstream").url
    monkeypatch.setenv("CULTUREMETER_MIRROR", upstream)
    monkeypatch.setattr(hub, "ENDPOINT", upstream)
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(
        hub, "HUGGINGFACE_CO_URL_TEMPLATE", upstream + "/{repo_id}/resolve/{revision}/{filename}"
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(where Belebele has 900|is not the pinned release)")
        yield folder


@pytest.fixture
def hub_dataset(own_data, tmp_path):
    """Lists one file of a data set on the made-up Hub, and gives the path at which to write it."""

    def listed(repository, name):
        commit, upstream = "c" * 40, tmp_path / "upstream"
        replies = {
            "revision/main": {"id": repository, "sha": commit, "siblings": [{"rfilename": name}]},
            f"tree/{commit}": [{"type": "file", "path": name, "size": 1, "oid": commit}],
        }
        for route, reply in replies.items():
            write_lines(upstream / f"api/datasets/{repository}/{route}", [reply])
        return write_lines(upstream / f"datasets/{repository}/resolve/{commit}/{name}", [])

    return listed


@pytest.fixture
def mock_server():
    """Starts an OpenAI-compatible server on loopback, whose replies a function decides."""
    with ExitStack() as servers:
        yield lambda respond: servers.enter_context(MockServer(respond))


@pytest.fixture(scope="session")
def hub_model(unavailable):
    """Opens a real model in float32 on the CPU, once."""

    @functools.cache
    def opened(name, **options):
        from culturemeter_harness.models.local.generative import LocalModel

        try:
            model = LocalModel(name, dtype="float32", device="cpu", **options)
            assert model.network is not None
        except cm.CulturemeterError as error:
            unavailable(f"{name} cannot be had: {error}")
        return model

    return opened


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Saves a randomly initialised model of an architecture, once, and gives its folder."""
    from tiny_models import save_tiny

    return functools.cache(lambda name: save_tiny(name, tmp_path_factory.mktemp("models") / name))


@pytest.fixture
def serve():
    """Serves a folder on loopback. The server's `requests` lists the paths asked for."""
    servers = []

    def start(folder):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_request(self, *_):
                self.server.requests.append(self.path)

            def log_message(self, *_):
                pass

            def end_headers(self):
                """The Hugging Face Hub's, for a path like datasets/org/name/resolve/<commit>/file."""
                if "/resolve/" in self.path:
                    self.send_header("X-Repo-Commit", self.path.split("/resolve/")[1].partition("/")[0])
                    self.send_header("ETag", f'"{digest(self.path)}"')
                super().end_headers()

        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(Handler, directory=folder)
        )
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


# ACL's page: two columns of 11-point Times on A4.
PREAMBLE = r"""\documentclass[11pt,a4paper,twocolumn]{article}
\usepackage[T1]{fontenc}\usepackage{times,booktabs,graphicx}
\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}
\begin{document}"""


@pytest.fixture
def compile_latex(tmp_path, unavailable):
    """Compiles floats into all.pdf in the test's folder, and gives the log."""

    def compiled(floats):
        if not shutil.which("pdflatex"):
            unavailable("pdflatex is not installed")
        (tmp_path / "all.tex").write_text(
            "\n".join([PREAMBLE, "\\clearpage\n".join(floats), r"\end{document}"]), "utf-8"
        )
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "all.tex"],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    return compiled


@pytest.fixture(scope="module")
def browser(unavailable):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        unavailable("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
