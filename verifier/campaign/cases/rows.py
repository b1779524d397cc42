"""Rows for a query that someone else wrote."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from verifier.ir.case import Database, Table
from verifier.ir.trees import Plan
from verifier.oracles.job_rows import trimmed
from verifier.strategies.databases import Constants, bulk_databases, edge_databases, large_databases

_ROW_BY_ROW = {"Project", "Filter", "SubqueryAlias", "View", "Stored", "Slot"}
_MOST_COMBINATIONS = 5000
_FEW_SCANS = 4


def rows_for(
    tables: Sequence[Table], plans: Sequence[Plan], *, seed: object, count: int, several: bool = False
) -> list[Database]:
    """Rich in the plans' own constants. Half have `several` rows a table, if asked or if the plans can tell."""
    constants = _constants(plans)
    ops = {node.op for plan in plans for node in plan.walk()}
    share = count // 2 if several or ops - _ROW_BY_ROW else 0
    found = bulk_databases(tables, seed=seed, constants=constants, count=count - share)
    if share and tables:
        found += bulk_databases(tables, seed=(seed, 1), constants=constants, count=share, bags=True)
    return _trimmed(found, tables, plans, seed)


def _trimmed(found: list[Database], tables: Sequence[Table], plans: Sequence[Plan], seed: object) -> list[Database]:
    if max(plan.scans for plan in plans) <= _FEW_SCANS:
        return found
    random = Random(repr(seed))
    return [trimmed(database, tables, plans, random) for database in found]


def edge_rows_for(tables: Sequence[Table], plans: Sequence[Plan]) -> list[Database]:
    """None for a join of many tables, which such rows would seldom pass."""
    is_row_by_row = {node.op for plan in plans for node in plan.walk()} <= _ROW_BY_ROW
    return edge_databases(tables, size=1 if is_row_by_row else 4) if len(tables) <= 2 else []


def large_rows_for(tables: Sequence[Table], plans: Sequence[Plan], *, seed: object) -> list[Database]:
    """Tables beyond the model's bound, large enough to pass each constant that may be a number of rows."""
    nodes = [node for plan in plans for node in plan.walk()]
    if not tables or {node.op for node in nodes} <= _ROW_BY_ROW:
        return []
    cuts = [e.value for node in nodes if node.op in ("GlobalLimit", "Offset") for e in node.expressions]
    counts = any(e.op in ("Count", "WindowExpression") for plan in plans for e in plan.nodes())
    numbers = [e.value for plan in plans for e in plan.nodes() if counts and e.type.is_integral]
    joins = max(sum(node.op == "Join" for node in plan.walk()) for plan in plans)
    most = max(2, round(_MOST_COMBINATIONS ** (1 / (1 + joins))))
    amounts = sorted({n for n in (*cuts, sum(filter(None, cuts)), *numbers) if n and 1 < n < most})
    sizes = sorted({min(5, most), *(size for n in amounts[-4:] for size in (n, n + 1, min(2 * n + 2, most)))})
    return _trimmed(large_databases(tables, seed=seed, constants=_constants(plans), sizes=sizes), tables, plans, seed)


def _constants(plans: Sequence[Plan]) -> Constants:
    literals = dict.fromkeys(node for plan in plans for node in plan.nodes() if node.value is not None)
    return [(node.value, node.type) for node in literals]
