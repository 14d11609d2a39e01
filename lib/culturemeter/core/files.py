"""Writing files whole, and naming them safely."""

import hashlib
import json
import os
import re
import uuid
from contextlib import suppress
from pathlib import Path

from culturemeter.core.errors import CulturemeterError


def write_whole(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part, even after a crash or a full disk."""
    partial = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CulturemeterError(
            f"Cannot write to {path.parent}: {error.strerror}. Free some space or choose another folder, "
            "then run the same command again. What was saved before is kept."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def digest(value: object) -> str:
    """A short hash of bytes or of anything that JSON can hold, the same on every machine."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def slug(name: str) -> str:
    """One harmless path component. Two names may share it."""
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name.replace("/", "--")).strip("._-")[:80] or "unnamed"
