"""From the two arguments of `diff` to two projects."""

from __future__ import annotations

from pathlib import Path

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.project import dbt, manifest
from verifier.inputs.project.folder import FolderReader
from verifier.inputs.project.manifest import Manifest
from verifier.inputs.project.model import Project
from verifier.spark.session import Setup, Spark


def read_projects(spark: Spark, setup: Setup, base: Path, new: Path, schema: Catalog) -> tuple[Project, Project]:
    old_manifest, new_manifest = _manifest_in(base), _manifest_in(new)
    if base.resolve() == new.resolve() or (old_manifest and new_manifest and old_manifest.samefile(new_manifest)):
        raise VerifierError(f"BASE and NEW are both {base}, so there is nothing to compare.")
    if old_manifest and new_manifest:
        return dbt.projects(Manifest.read(old_manifest), Manifest.read(new_manifest), schema)
    if old_manifest or new_manifest:
        lacking = new if old_manifest else base
        raise VerifierError(f"{lacking} has no {manifest.FILE_NAME}, and the other side has. Give two of one kind.")
    reader = FolderReader(spark, setup, schema)
    return reader.project(base), reader.project(new)


def _manifest_in(path: Path) -> Path | None:
    if not path.exists():
        raise VerifierError(f"There is no folder {path}.")
    if not path.is_dir():
        if path.suffix.lower() != ".json":
            raise VerifierError(f"{path} is a file. Give two folders, or compare two files with `verifier prove`.")
        return path
    is_project = (path / "dbt_project.yml").exists()
    found = (path / "target" if is_project else path) / manifest.FILE_NAME
    if is_project and not found.exists():
        raise VerifierError(f"{path} is a dbt project with no {found}. Run `dbt compile`, and give its target folder.")
    return found if found.exists() else None
