"""Benchmark files: from the local folder, the cache or the pinned upstream, always checked."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pooch
from tqdm.auto import tqdm

from culturemeter.core import paths
from culturemeter.core.errors import CulturemeterError, warn
from culturemeter.core.files import sha256


@dataclass(frozen=True)
class Source:
    folder: str
    url: str
    checksums: Mapping[str, str]


def fetch(source: Source) -> dict[str, Path]:
    """Each of the source's files by name, downloaded only if no intact copy is at hand."""
    found = {name: _at_hand(source, name) for name in source.checksums}
    missing = [name for name, path in found.items() if path is None]
    with tqdm(missing, desc=f"Downloading {source.folder}", unit="file", disable=not missing) as names:
        found |= {name: _download(source, name) for name in names}
    return {name: path for name, path in found.items() if path}


def _at_hand(source: Source, name: str) -> Path | None:
    if folder := paths.local_data():
        if not folder.is_dir():
            raise CulturemeterError(
                f"CULTUREMETER_DATA names {folder}, which is not a folder. Correct it, or unset it to "
                "download."
            )
        local = folder / source.folder / name
        if local.is_file():
            if sha256(local) != source.checksums[name]:
                raise CulturemeterError(
                    f"{local} is corrupt or edited: its checksum is not the pinned release's. Replace it "
                    "with "
                    f"{source.url}{name}, or move it away and run `culturemeter fetch`."
                )
            return local
    cached = paths.cache() / source.folder / name
    if not cached.is_file():
        return None
    if sha256(cached) != source.checksums[name]:
        warn(f"{cached} is corrupt, so it is downloaded again.")
        return None
    return cached


def _download(source: Source, name: str) -> Path:
    mirror = os.environ.get("CULTUREMETER_MIRROR")
    url = f"{mirror.rstrip('/')}/{source.folder}/{name}" if mirror else source.url + name
    folder = paths.cache() / source.folder
    remedy = (
        f"set CULTUREMETER_DATA to a folder that holds {source.folder}/{name} and the benchmark's other files"
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, source.checksums[name], fname=name, path=folder))
    except OSError as error:  # the errors of `requests` are among them
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else error.strerror or "no connection"
        raise CulturemeterError(
            f"{name} is missing, and {url} could not be saved to {folder} ({cause}). "
            f"Run `culturemeter fetch` with a network, or {remedy}."
        ) from error
    except ValueError as error:
        raise CulturemeterError(
            f"{url} is not the pinned release: its checksum differs, so it was discarded. "
            f"Run `culturemeter fetch` again, or {remedy}."
        ) from error
