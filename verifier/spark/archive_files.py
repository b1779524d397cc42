"""Where a class archive lies, and the copies of Spark's jars that go with it.

Java uses an archive only with the paths and file times that it was made from, and each install has other times.
So it is made from copies in the cache, which all have one time.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from verifier.spark.cache import cache_folder, discard, is_sealed, publish
from verifier.spark.cache_keys import content_digest, digest_of
from verifier.spark.compiler import bridge_jar
from verifier.spark.install import Installation, java_for

_COPY_TIME = 1_000_000_000
_MOST_KEPT = 6


class ArchiveFiles:
    def __init__(self, installation: Installation) -> None:
        bridge, java = bridge_jar(installation), java_for(installation).resolve()
        self._originals = [*installation.classpath, bridge]
        self.folder = cache_folder() / f"jars-{installation.version}-{content_digest(installation.classpath)}"
        self.classpath = [self.folder / jar.name for jar in self._originals]
        runtime = [file for file in (java, java.parents[1] / "release") if file.is_file()]
        key = digest_of(content_digest(runtime), str(java), content_digest([bridge]), str(self.folder))
        self.path = self.folder.with_name(f"{self.folder.name}-{key}.jsa")

    @property
    def is_complete(self) -> bool:
        return is_sealed(self.path, thorough=False) and not self._missing_copies()

    @property
    def is_usable(self) -> bool:
        """An empty archive says that this Java cannot make one."""
        return self.is_complete and self.path.stat().st_size > 0

    def copy_jars(self, scratch: Path) -> None:
        if not self.folder.is_dir():
            discard(self.folder)
        self.folder.mkdir(exist_ok=True)
        for original, copy in self._missing_copies():
            draft = scratch / copy.name
            shutil.copyfile(original, draft)
            os.utime(draft, (_COPY_TIME, _COPY_TIME))
            discard(copy)
            draft.replace(copy)

    def _missing_copies(self) -> list[tuple[Path, Path]]:
        def is_intact(original: Path, copy: Path) -> bool:
            stat = copy.stat() if copy.is_file() else None
            return stat is not None and (stat.st_size, stat.st_mtime) == (original.stat().st_size, _COPY_TIME)

        return [pair for pair in zip(self._originals, self.classpath, strict=True) if not is_intact(*pair)]

    def publish(self, draft: Path) -> None:
        """It replaces any other archive of these jars. Those of the Sparks that were archived longest ago go too."""
        cache = self.folder.parent
        folders = sorted(filter(Path.is_dir, cache.glob("jars-*")), key=lambda path: -path.stat().st_mtime)
        outdated = [folder for folder in folders[_MOST_KEPT:] if folder != self.folder]
        for folder in (self.folder, *outdated):
            for archive in cache.glob(f"{folder.name}-*.jsa"):
                discard(archive)
                discard(archive.with_suffix(".seal"))
        for folder in outdated:
            discard(folder)
        publish(draft, self.path)
