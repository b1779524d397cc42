"""Keys for the cache. They follow the content of files, so a fresh install of the same Spark finds what was made."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from verifier.spark.cache import cache_folder


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def content_digest(files: Sequence[Path]) -> str:
    """Of their names and bytes. Reading Spark's jars takes a second, so that is done once for each install."""
    stamps = [(str(file), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files for stat in [file.stat()]]
    memo = cache_folder() / f"digest-{digest_of([str(file) for file in files])}.txt"
    with contextlib.suppress(OSError, ValueError):
        if remembered := re.fullmatch(rf"{digest_of(stamps)} ([0-9a-f]{{20}})", memo.read_text(encoding="ascii")):
            return remembered[1]
    digest = digest_of([(file.name, _sha256(file)) for file in files])
    with contextlib.suppress(OSError):
        draft = memo.with_suffix(f".{os.getpid()}")
        draft.write_text(f"{digest_of(stamps)} {digest}", encoding="ascii")
        draft.replace(memo)
    return digest


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
