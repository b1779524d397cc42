from types import SimpleNamespace

import pytest

from verifier.commands.diff.command import Request, diff
from verifier.inputs.sameness import Sameness


@pytest.fixture
def compare(run, tmp_path):
    """Writes two folders, the second with some files replaced or, for None, left out. Gives each model by name."""

    def compare_folders(files, edits, *, allow=(), schema=None, ansi="on", **sameness):
        for folder, texts in (("base", files), ("new", files | edits)):
            for name, text in texts.items():
                path = tmp_path / folder / (name if "." in name else f"{name}.sql")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True) if text is None else path.write_text(text)
        request = Request(tmp_path / "base", tmp_path / "new", schema, Sameness(**sameness), tuple(allow))
        report = run(diff, request, ansi=ansi)
        statuses = {model.name: model.status for model in report.models if model.status != "unchanged"}
        models = {model.name: model for model in report.models}
        return SimpleNamespace(report=report, outcome=report.outcome, statuses=statuses, models=models)

    return compare_folders
