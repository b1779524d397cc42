"""What every format says of the models that `diff` compared."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from verifier.commands.model_result import ModelResult, ModelStatus, Reach, Witness
from verifier.ir.verdict import Verdict

_MOST_NAMES = 30


def counts(models: Sequence[ModelResult]) -> list[str]:
    found = Counter(f"{model.status}{' as allowed' * model.allowed}" for model in models)
    return [f"{count} {status}" for status, count in found.items()]


def in_full(models: Sequence[ModelResult]) -> list[ModelResult]:
    """An affected model that was not edited is listed under the change that reaches it."""
    return [
        m for m in models if m.status is not ModelStatus.UNCHANGED and (m.verdict or m.status != ModelStatus.AFFECTED)
    ]


def headline(model: ModelResult) -> str:
    is_equivalent = model.status is ModelStatus.EQUIVALENT and model.verdict
    return (
        f"{model.name}: {model.status}"
        + f" ({_strength(model)})" * bool(is_equivalent)
        + ", as allowed" * model.allowed
    )


def _strength(model: ModelResult) -> str:
    return f"bounded, on tables of up to {model.bound} rows" if model.verdict is Verdict.BOUNDED else "proved"


def facts(model: ModelResult) -> list[tuple[str, str]]:
    is_settled = model.status in (ModelStatus.EQUIVALENT, ModelStatus.AFFECTED)
    retyped = (f"{name} was {old}, and is {new}" for name, (old, new) in model.retyped.items())
    lines = {
        "differs in": "which rows it has" * (model.rows_differ and bool(model.witnesses)) or _listed(model.differing),
        "new columns": _listed(model.added),
        "lost columns": _listed(model.removed),
        "types": "; ".join(retyped),
        "order": "its columns change places" * model.reordered,
        "same values": f"{_listed(model.same)} ({_strength(model)})" * (bool(model.same) and not is_settled),
        "its own edit": f"changes nothing ({_strength(model)})"
        * (model.status is ModelStatus.AFFECTED and bool(model.verdict)),
        "respelled": _listed(model.respelled),
        "not compared": _listed(model.ignored),
        "undecided": _listed(model.undecided),
        "reason": model.reason or "",
        "affected by": _reaches(model.affected_by.items()),
        "affects": _reaches(model.affects.items()),
        "does not affect": _listed(model.spares),
        "if intended": remedy(model),
    }
    return [(label, text) for label, text in lines.items() if text]


def remedy(model: ModelResult) -> str:
    if not (model.fails or model.is_open):
        return ""
    columns = dict.fromkeys((*model.differing, *model.removed, *model.added, *model.retyped, *model.undecided))
    is_whole = model.rows_differ or model.reordered or not columns or (model.reason and not model.verdict)
    names = [model.name] if is_whole else [f"{model.name}.{column}" for column in columns]
    return " ".join(f"--allow {shlex.quote(name)}" for name in names)


def caption(witness: Witness) -> str:
    return f"{', '.join(witness.columns) or 'The rows'}: {witness.counterexample}"


def account(model: ModelResult) -> str:
    """All of it but the headline, as plain text."""
    lines = [f"{label + ':':16} {text}" for label, text in facts(model)]
    lines += [caption(witness).replace("\n", "\n  ") for witness in model.witnesses]
    return "\n".join([*lines, *remarks(model)])


def remarks(model: ModelResult) -> list[str]:
    return [*(f"assuming: {text}" for text in model.assumptions), *(f"note: {note}" for note in model.notes)]


def _reaches(reaches: Iterable[tuple[str, Reach]]) -> str:
    return _listed([f"{name} ({'its rows' if reach.rows else ', '.join(reach.columns)})" for name, reach in reaches])


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f", and {more} more, which report.json lists" * (more > 0)
