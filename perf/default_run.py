"""How long the default run takes once installed: the paper's tables and figures, and every notebook.

python perf/default_run.py
"""

import os
import subprocess
import sys
import tempfile
import time

from measure import machine

PARTS = {
    "The paper's tables and figures": ["--only", "benchmark,evaluation,accuracy,transfer"],
    "Every notebook": [],
}

if __name__ == "__main__":
    print(machine())
    for name, arguments in PARTS.items():
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-m", "culturemeter", "run", "--out", out, *arguments]
            start = time.perf_counter()
            subprocess.run(
                command, env=os.environ | {"CULTUREMETER_RESULTS": out}, check=True, stdout=subprocess.DEVNULL
            )
            print(f"{name}: {time.perf_counter() - start:.0f} s")
