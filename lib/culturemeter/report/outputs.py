"""A notebook's folder of tables and figures, replaced as a whole."""

import json
from collections.abc import Mapping
from pathlib import Path

from culturemeter.core.files import write_whole

MANIFEST = "manifest.json"


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, and remove what an earlier run wrote and this one did not. Nothing else is touched."""
    stale = set(_listed(folder)) - set(files)
    for name in sorted(files, key=MANIFEST.__eq__):
        write_whole(folder / name, files[name])
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def _listed(folder: Path) -> list[str]:
    try:
        outputs = json.loads((folder / MANIFEST).read_bytes())["outputs"]
        return [Path(name).name for output in outputs for name in output["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []
