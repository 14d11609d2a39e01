"""The library and papermill alone run a notebook. The default run's test keeps the harness from the rest."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pandas as pd

from culturemeter.load import paths

PROGRAM = """
import importlib.util, papermill

assert importlib.util.find_spec("culturemeter_harness") is None
papermill.execute_notebook("21_names.ipynb", None, kernel_name="alone", progress_bar=False)
"""


def test_a_notebook_gives_its_committed_tables(tmp_path):
    for name in ("lib", "notebooks", "published", "results"):
        shutil.copytree(paths.KIT / name, tmp_path / name)
    # With -S, Python finds the installed libraries by this path, and not the checkout that pip has linked.
    python = [sys.executable, "-S"]
    found = os.pathsep.join([str(tmp_path / "lib"), sysconfig.get_path("purelib")])
    kernel = {"argv": [*python, "-m", "ipykernel_launcher", "-f", "{connection_file}"], "language": "python"}
    (tmp_path / "kernels/alone").mkdir(parents=True)
    (tmp_path / "kernels/alone/kernel.json").write_text(json.dumps(kernel | {"display_name": "alone"}))
    done = subprocess.run(
        [*python, "-c", PROGRAM],
        cwd=tmp_path / "notebooks",
        env=os.environ | {"PYTHONPATH": found, "JUPYTER_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    for committed in (paths.KIT / "figures/names").glob("*.csv"):
        made = pd.read_csv(tmp_path / committed.relative_to(paths.KIT))
        pd.testing.assert_frame_equal(made, pd.read_csv(committed), atol=2e-3, obj=committed.name)
