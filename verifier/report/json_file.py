"""report.json."""

from __future__ import annotations

import json
from dataclasses import fields, is_dataclass
from typing import Any

from verifier.report.model import FORMAT, Report


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value) if "internal" not in field.metadata}
    raise TypeError(type(value))


def render(report: Report) -> str:
    content = {"format": FORMAT, "outcome": report.outcome, **_plain(report)}
    return json.dumps(content, default=_plain, indent=1) + "\n"
