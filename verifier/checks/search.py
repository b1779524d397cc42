"""Rows for a query that someone else wrote."""

from __future__ import annotations

from collections.abc import Sequence

from strategies.rows import databases
from strategies.sampling import sample
from verifier.ir.case import Database, Table
from verifier.ir.trees import Plan

_ROW_BY_ROW = {"Project", "Filter", "SubqueryAlias", "View", "Slot"}


def rows_for(tables: Sequence[Table], plans: Sequence[Plan], *, seed: object, count: int) -> list[Database]:
    """Databases that are rich in the plans' own constants."""
    literals = dict.fromkeys(node for plan in plans for node in plan.nodes() if node.value is not None)
    constants = [(node.value, node.type) for node in literals]
    ops = {node.op for plan in plans for node in plan.walk()}
    share = count // 2 if ops - _ROW_BY_ROW else 0
    found = sample(databases(tables, constants=constants, count=count - share), seed=seed, count=1)[0]
    if share and tables:
        found += sample(databases(tables, constants=constants, count=share, bags=True), seed=(seed, 1), count=1)[0]
    return found
