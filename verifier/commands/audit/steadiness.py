"""Keeps a result that changes from run to run from failing every line that compares two runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from verifier.commands.audit.calls import Call
from verifier.commands.audit.observations import Observation, Observations
from verifier.triage.finding import ChecklistLine as Line

_NOT_COMPARISONS = (
    *(Line.DETERMINISTIC, Line.NULL_INTOLERANCE, Line.NULLABLE),
    *(Line.ERRORS, Line.EVALUATIONS, Line.TYPE, Line.EXAMPLES),
)
_REPEATS, _MOST_REPEATED = 12, 8


def steady(observations: Sequence[Observation], seen: Observations, *, may_break_ties: bool) -> list[Observation]:
    """Of a call whose results change, only what shows alike in every run. A tie may well fall one way each time."""
    changing = {_signature(found.call) for found in seen.against.get(Line.DETERMINISTIC, ()) if not found.stands_alone}

    def is_doubtful(found: Observation) -> bool:
        compares_runs = bool(found.expected or found.references) and found.line not in _NOT_COMPARISONS
        return compares_runs and _signature(found.call) in changing

    doubtful = [] if may_break_ties else list(filter(is_doubtful, observations))
    repeated = filter(_repeats, doubtful[:: 1 + len(doubtful) // _MOST_REPEATED])
    # A smaller input might be one of those whose results change.
    return [*filterfalse(is_doubtful, observations), *(replace(found, probe=None) for found in repeated)]


def _repeats(observation: Observation) -> bool:
    if observation.probe is None or observation.input is None:
        return False
    for _ in range(_REPEATS):
        seen = Observations()
        observation.probe([observation.input], seen)
        if observation.text not in [found.text for found in seen.against.get(observation.line, ())]:
            return False
    return True


def _signature(call: Call) -> object:
    return call.sql(), tuple(type.with_texts(lambda text: replace(text, collation="")) for type in call.types)
