"""A proof reads a written table as the query that filled it. These are the cases in which that may not do."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from verifier.commands.prove.task import Task
from verifier.ir.trees import Expr, Plan

_OPEN_TO_CHOICE = ("GlobalLimit", "Offset", "Sample", "Deduplicate")
_SETTLED_AGGREGATES = ("Count", "Min", "Max", "Sum", "Average")
_SETTLED_WINDOWS = ("Rank", "DenseRank", "PercentRank", "CumeDist")


def doubts(trees: Sequence[Plan], task: Task) -> Iterator[str]:
    if task.unusual and any(len(_stored(tree)) > task.is_stored for tree in trees):
        yield f"the bearing of the setting {task.unusual[0]} on a table that is written and read back is not known"
    if any(sum(map(_reads_the_time, (tree, *_stored(tree)))) > 1 for tree in trees):
        yield "two statements read the current time, which is another in each"
    written = (e for tree in trees for table in _stored(tree) for e in table.nodes())
    if task.changes_session and (call := next(filter(_reads_the_session, written), None)):
        yield f"{call.name} is written to a table, and the script changes its settings or its database"


def recomputed(sides: Sequence[tuple[Sequence[Plan], Collection[str]]]) -> str | None:
    """Each reading is modelled by itself, which hides that all readings of one table see the same rows.

    A side is given by the plan of each output, and the names of the tables that are only caches.
    """
    readings = [[list(_open_readings(tree)) for tree in trees] for trees, _ in sides]
    patterns, repeated = [], []
    for outputs, (_, cached) in zip(readings, sides, strict=True):
        names = [name for output in outputs for name in output]
        patterns.append([[(names.index(name), name in cached) for name in output] for output in outputs])
        repeated += [name for name in names if names.count(name) > 1]
    if not repeated or patterns[0] == patterns[1]:
        return None
    return f"one side computes {repeated[0]} once for several readings, and computing it again may give other rows"


def _stored(plan: Plan) -> list[Plan]:
    return [node for node in plan.walk() if node.op == "Stored"]


def _reads_the_time(statement: Plan) -> bool:
    """Leaving aside the statements that wrote its tables."""
    own = [e for root in statement.expressions for e in root.walk()]
    below = [*statement.children, *(plan for e in own for plan in e.plans)]
    return any(e.op == "Clock" and e.type.name != "date" for e in own) or any(
        _reads_the_time(plan) for plan in below if plan.op != "Stored"
    )


def _reads_the_session(e: Expr) -> bool:
    """A call with no argument, as `current_timezone()`, has nothing else to read."""
    return (
        e.is_scalar
        and bool(e.name)
        and not (e.args or e.plans or e.is_nondeterministic or e.op == "Clock" or "folded" in e.fields)
    )


def _open_readings(tree: Plan) -> Iterator[str]:
    """Of each written table whose rows could come out otherwise if it were computed again."""
    shared = {node.fields["cteId"] for node in tree.walk() if node.op == "CTERelationRef"}
    in_ctes = {n for d in tree.walk() if d.op == "CTERelationDef" and d.fields["id"] in shared for n in d.walk()}
    for stored in filter(_is_open, _stored(tree)):
        yield from [stored.fields["name"]] * (1 + (stored in in_ctes))


def _is_open(plan: Plan) -> bool:
    settled = {"AggregateExpression": _SETTLED_AGGREGATES, "WindowExpression": _SETTLED_WINDOWS}
    return any(node.op in _OPEN_TO_CHOICE for node in plan.walk()) or any(
        e.is_nondeterministic or (e.op in settled and e.args[0].op not in settled[e.op]) for e in plan.nodes()
    )
