"""What the benchmarks share."""

import multiprocessing
import os
import platform
import re
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def own_process() -> ProcessPoolExecutor:
    """A fresh process, so that its peak memory is its own."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def alone(work: Callable[..., Any], *arguments: Any) -> Any:
    with own_process() as process:
        return process.submit(work, *arguments).result()


def peak_gigabytes() -> float:
    """Linux's `ru_maxrss` starts at the parent's, so there it is read from /proc."""
    if sys.platform == "linux":
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def machine() -> str:
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
