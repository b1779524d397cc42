"""shard.json. Its keys are fixed by format 1, whatever the fields are called."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from verifier.campaign.records import BatchRecord, SubjectRecord, TrialRecord
from verifier.campaign.shards import Shard
from verifier.errors import VerifierError
from verifier.triage.finding import Status
from verifier.triage.signature import Signature

FORMAT = 1
FILE_NAME = "shard.json"

# Each class comes before those that hold it.
_KEYS: dict[type, dict[str, str]] = {
    Signature: {"visibility": "convincing", "query_key": "case"},
    TrialRecord: {"verdicts": "by_rule", "inputs": "rows", "inputs_with_result": "rows_with_result"},
    SubjectRecord: {"is_named": "named", "is_excludable": "has_switch"},
    BatchRecord: {"signatures": "leads", "resolutions": "followed"},
    Shard: {"subjects": "headings", "batches": "chunks"},
}


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(omit_if_default=True)
    for cls, keys in _KEYS.items():
        renames: dict[str, Any] = {name: override(rename=key) for name, key in keys.items()}
        converter.register_structure_hook(cls, make_dict_structure_fn(cls, converter, **renames))
        converter.register_unstructure_hook(
            cls, make_dict_unstructure_fn(cls, converter, _cattrs_omit_if_default=True, **renames)
        )
    return converter


_CONVERTER = _converter()


def render(shard: Shard) -> str:
    return json.dumps({"format": FORMAT, **_CONVERTER.unstructure(shard)}, separators=(",", ":"))


def parse(text: str, source: object) -> Shard:
    try:
        content = json.loads(text)
        if content["format"] > FORMAT:
            raise VerifierError(f"{source} has format {content['format']}, which needs a newer catalyst-verifier.")
        if "id_scheme" not in content:
            _migrate(content)
        return _CONVERTER.structure(content, Shard)
    except (ValueError, LookupError, TypeError, AttributeError, cattrs.BaseValidationError) as error:
        raise VerifierError(f"{source} is damaged, or is not the record of a shard.") from error


def _migrate(content: Any) -> None:
    """The first release only warned of a difference that was not confirmed, or that the model did not share."""
    for batch in content["chunks"]:
        for case in batch.get("cases", ()):
            case["doubts"] = [warning for trial in case.get("trials", ()) for warning in trial.get("warnings", ())]
        for signature in batch.get("leads", ()):
            signature["convincing"] = 0 if signature["convincing"] < 2 else signature["convincing"]
        for position, resolution in batch.get("followed", {}).items():
            if finding := resolution.get("finding"):
                resolution["changes"] = finding["cause"].split(", ")
            elif warning := resolution.get("warning"):
                if Status(batch["leads"][int(position)]["status"]).fails(strict=content["strict"]):
                    resolution["doubt"] = warning
                else:
                    batch.setdefault("cases", []).append({"key": "", "warnings": [warning]})


def read(paths: Sequence[Path]) -> list[Shard]:
    """Each path is a shard's output folder, a file in it, or a folder of such folders."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise VerifierError(f"There is no file or folder {path}.")
        found = (
            sorted(path.rglob(FILE_NAME)) if path.is_dir() else list(filter(Path.exists, [path.with_name(FILE_NAME)]))
        )
        if not found:
            raise VerifierError(
                f"{path} has no {FILE_NAME}, which `verifier check --shard I/N` writes if it gets to its end."
            )
        files |= {file.resolve(): file for file in found}
    return [parse(file.read_text(encoding="utf-8", errors="replace"), file) for file in files.values()]
