"""Whether one outcome is a right answer, given another."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, replace

from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.ir.types import DataType
from verifier.ir.values import Value, to_cell
from verifier.report.model import Answer
from verifier.smt.bounded import oracle
from verifier.spark import wire
from verifier.spark.jvm import Json
from verifier.spark.results import Failure, Outcome

_ONE_PASS = ("Project", "Stored", "Filter", "SubqueryAlias", "View", "Slot", "LocalRelation", "OneRowRelation", "Range")
_GROUPING = ("Aggregate", "Distinct", "Deduplicate", "Except", "Intersect", "Window")
# Their answer may follow the order in which rows arrive.
_ORDER_BOUND = (*_GROUPING, "Sort", "LocalLimit", "Offset", "Tail", "Sample")


@dataclass(frozen=True)
class Leeway:
    """What SQL leaves open in one query."""

    ordered: bool = False
    order_bound: bool = False
    one_pass: bool = True
    """Rows meet each draw in the order of their table."""
    draws: bool = False
    unseeded: bool = False
    groups: bool = False
    """Rows are grouped, so which of two equal keys is shown is open, and so are a float sum's last digits."""
    lowered: bool = False
    """Even as written it runs only through rules that reshape it."""
    same_draws: bool = False
    """A draw may not be skipped even in a branch."""

    @staticmethod
    def of(plan: Plan) -> Leeway:
        ops = {node.op for node in plan.walk()}
        draws = [node for node in plan.nodes() if "place" in node.fields]
        return Leeway(
            ordered=plan.is_ordered,
            order_bound=not ops.isdisjoint(_ORDER_BOUND),
            one_pass=ops <= set(_ONE_PASS),
            draws=bool(draws),
            unseeded=any("unseeded" in node.fields for node in draws) or "Sample" in ops,
            groups=not ops.isdisjoint(_GROUPING),
            lowered=not ops.isdisjoint(_GROUPING) or any(node.plans for node in plan.nodes()),
        )

    def shared_with(self, plan: Plan) -> Leeway:
        """For comparing this query with another."""
        other = Leeway.of(plan)
        either = {
            name: getattr(self, name) or getattr(other, name)
            for name in ("order_bound", "draws", "unseeded", "groups", "lowered")
        }
        return Leeway(ordered=self.ordered, one_pass=self.one_pass and other.one_pass, same_draws=True, **either)


def difference(expected: Outcome, actual: Outcome, leeway: Leeway, database: Database, *, strict: bool) -> str | None:
    """The kind of fault in `actual`, if it has one."""
    if any(outcome.error and outcome.error.is_too_large for outcome in (expected, actual)):
        return None
    single = all(len(rows) <= 1 for rows in database.values())
    # Fewer draws shift a seeded stream, and a failed run has no counts to show it by.
    comparable = not leeway.unseeded and (not leeway.draws or (single and leeway.one_pass))
    if expected.error:
        if actual.error or not comparable:
            return None
        if expected.otherwise is not None and not leeway.draws and _bag(expected.otherwise) != _bag(actual.cells):
            return "wrong-result"
        return "lost-error" if strict and not expected.error.is_internal else None
    if actual.error:
        return "new-error" if comparable or actual.error.is_internal else None
    if expected.types != actual.types:
        return "wrong-result"
    if expected.draws != actual.draws:
        more = any(count > expected.draws.get(place, 0) for place, count in actual.draws.items())
        fewer = any(count > actual.draws.get(place, 0) for place, count in expected.draws.items())
        if more and not fewer and (single or leeway.one_pass):
            return "extra-evaluation"
        if (more or not comparable) and not _skips_rows(expected, actual, leeway):
            return None
    if leeway.unseeded or (not leeway.one_pass and any(count > 1 for count in expected.draws.values())):
        return None
    return None if same_rows(expected, actual, leeway, ordered=leeway.ordered) else "wrong-result"


def _skips_rows(expected: Outcome, actual: Outcome, leeway: Leeway) -> bool:
    """Whether other rows get to a draw that both make. Then a shifted stream is no accident."""
    if leeway.unseeded or not leeway.one_pass:
        return False
    return leeway.same_draws or any(rows != expected.reached.get(place, rows) for place, rows in actual.reached.items())


def modelled_outcome(plan: Plan | None, database: Database) -> Outcome:
    types = tuple(column.type for column in plan.output) if plan else ()
    # The entries of a map have no order to compare them in.
    rows = oracle.answer(plan, database) if plan and not any("MAP<" in type.sql for type in types) else None
    if rows is None:
        return Outcome((), types, None, {}, Failure("open", "The model has no one answer."))
    return Outcome((), types, [wire.write_row(row, types) for row in rows], {})


def contradicts(modelled: Outcome, actual: Outcome, leeway: Leeway) -> bool:
    if modelled.error or actual.error or modelled.types != actual.types:
        return False
    # Java and Python spell a float differently.
    respelled = replace(actual, cells=[wire.write_row(row, actual.types) for row in actual.rows])
    return not same_rows(modelled, respelled, leeway, ordered=False)


def same_rows(one: Outcome, other: Outcome, leeway: Leeway, *, ordered: bool) -> bool:
    if one.cells is None or other.cells is None or len(one.cells) != len(other.cells):
        return False
    if one.cells == other.cells or (not ordered and _bag(one.cells) == _bag(other.cells)):
        return True
    if not leeway.groups:
        return False
    loose = [
        [json.dumps([_loose(v, t) for v, t in zip(row, o.types, strict=True)]) for row in o.rows] for o in (one, other)
    ]
    return loose[0] == loose[1] if ordered else sorted(loose[0]) == sorted(loose[1])


def _bag(cells: Json) -> list[str]:
    return sorted(map(json.dumps, cells))


def _loose(value: Value, type: DataType) -> Json:
    if value is None:
        return None
    if type.is_floating:
        return f"{value + 0.0:.{9 if type.name == 'double' else 4}e}" if math.isfinite(value) else repr(value)
    if type.name == "array":
        return [_loose(item, type.parts[0]) for item in value]
    if type.name == "struct":
        return [_loose(item, part) for item, part in zip(value, type.parts, strict=True)]
    return value.casefold().rstrip() if type.collation and isinstance(value, str) else repr(value)


def answer(outcome: Outcome) -> Answer:
    types = tuple(t.sql for t in outcome.types)
    if outcome.error:
        return Answer((), outcome.error.name, outcome.error.message.strip().split("\n")[0], types)
    rows = tuple(tuple(to_cell(v, t) for v, t in zip(row, outcome.types, strict=True)) for row in outcome.rows)
    return Answer(rows, types=types, draws=sum(outcome.draws.values()))
