"""The cache folder. Whatever in it is damaged is made again."""

from __future__ import annotations

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from verifier.errors import VerifierError

_BLOCK = 1 << 22


def cache_folder() -> Path:
    folder = Path(os.environ.get("VERIFIER_CACHE") or platformdirs.user_cache_dir("catalyst-verifier"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise VerifierError(f"Cannot make the cache {folder}: {error.strerror}. Set VERIFIER_CACHE.") from error
    return folder.resolve()


def lock_of(path: Path, *, timeout: float = -1) -> FileLock:
    lock = path.with_suffix(".lock")
    if lock.is_dir():
        discard(lock)
    return FileLock(lock, timeout=timeout)


def discard(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


def is_whole_jar(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as jar:
            return bool(jar.namelist()) and jar.testzip() is None
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def publish(draft: Path, path: Path) -> None:
    """Puts a finished file in its place, with a seal by which to tell later that it is whole."""
    discard(seal := _seal_of(path))
    seal.write_text(f"{draft.stat().st_mtime_ns} {_checksum(draft)}", encoding="ascii")
    if path.is_dir():
        discard(path)
    draft.replace(path)


def is_sealed(path: Path, *, thorough: bool = True) -> bool:
    """Reading a large file takes a while. Unless `thorough`, one that was not written to since is believed."""
    try:
        stamp, size, crc = _seal_of(path).read_text(encoding="ascii").split()
        stat = path.stat()
        is_untouched = (str(stat.st_mtime_ns), str(stat.st_size)) == (stamp, size)
        return (is_untouched and not thorough) or _checksum(path) == f"{size} {crc}"
    except (OSError, ValueError):
        return False


def _seal_of(path: Path) -> Path:
    return path.with_suffix(".seal")


def _checksum(path: Path) -> str:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            crc = zlib.crc32(block, crc)
    return f"{path.stat().st_size} {crc}"


def remembered(name: str, compute: Callable[[], Any], keeps: Callable[[Any], bool] = lambda _: True) -> Any:
    """What `compute` gives, kept as JSON. The name must hash all that it depends on."""
    path = cache_folder() / f"{name}.json"
    if is_sealed(path):
        return json.loads(path.read_text(encoding="utf-8"))
    value, draft = compute(), path.with_suffix(f".{os.getpid()}")
    if keeps(value):
        draft.write_text(json.dumps(value), encoding="utf-8")
        publish(draft, path)
    return value
