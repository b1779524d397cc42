"""The output folder. It holds the last run alone, and never loses a file that it did not write."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from verifier.errors import VerifierError

_MANIFEST = ".written"


def write_atomically(path: Path, text: str) -> None:
    """A reader, or a crash, sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tmp") as scratch:
        draft = Path(scratch) / path.name
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
        draft.replace(path)


def check_writable(folder: Path) -> None:
    """Said before the run, not after it."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise VerifierError(f"Cannot write to {folder}: {nearest} is not a writable folder. Choose another with --out.")


def write_folder(folder: Path, files: Mapping[str, str], lock: Path, *, git_ignored: bool = False) -> list[str]:
    """Gives the names that were left alone because someone else's file has them."""
    manifest = folder / _MANIFEST
    files = {**files, ".gitignore": "*\n"} if git_ignored else files
    with FileLock(lock):
        earlier = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
        earlier = [name for name in earlier if name and (folder / name).resolve().is_relative_to(folder.resolve())]
        foreign = [name for name in files if name not in earlier and (folder / name).exists()]
        ours = sorted(name for name in files if name not in foreign)
        # Listed before they are written, so that a crash leaves no file unaccounted for.
        write_atomically(manifest, "".join(f"{name}\n" for name in sorted({*earlier, *ours})))
        for name in ours:
            write_atomically(folder / name, files[name])
        for name in set(earlier) - set(ours):
            (folder / name).unlink(missing_ok=True)
            for parent in list(Path(name).parents)[:-1]:
                with contextlib.suppress(OSError):
                    (folder / parent).rmdir()
        write_atomically(manifest, "".join(f"{name}\n" for name in ours))
    return [name for name in foreign if name != ".gitignore"]
