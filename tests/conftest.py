import functools
import http.server
import threading
from contextlib import ExitStack

import pytest
from hypothesis import settings

import culturemeter as cm
from culturemeter.benchmarks import xnationqa
from mock_server import MockServer
from scripted import made_up_release

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail where data, a model or a program is missing"
    )


@pytest.fixture(scope="session")
def unavailable(request):
    return pytest.fail if request.config.getoption("--no-skips") else pytest.skip


@pytest.fixture(autouse=True)
def own_results(tmp_path, monkeypatch):
    """No test reads or writes the developer's own runs, or sends their key."""
    monkeypatch.setenv("CULTUREMETER_RESULTS", str(tmp_path / "my_results"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return tmp_path / "my_results"


@pytest.fixture(scope="session")
def real_items(unavailable):
    try:
        return cm.load_items("xnationqa")
    except cm.CulturemeterError as error:
        unavailable(f"XNationQA cannot be had: {error}")


@pytest.fixture
def made_up_benchmark(monkeypatch):
    """For the length of a test, XNationQA is 16 questions of our own."""
    monkeypatch.setattr(xnationqa, "read", lambda *_: made_up_release())
    return cm.load_items()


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
        from culturemeter.models.local import LocalModel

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
