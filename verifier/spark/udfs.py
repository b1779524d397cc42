"""What a proof must assume of Python UDFs."""

from __future__ import annotations

from collections.abc import Iterable

from verifier.ir.trees import Plan

_BY_ROW = ("100", "101")
"""PySpark's `evalType` of a function that is called for each row, with and without Arrow."""


def batch_assumptions(trees: Iterable[Plan]) -> list[str]:
    """The model takes a UDF for a function of one row. A pandas UDF is given many, and may look at them all."""
    calls = (node for tree in trees for node in tree.nodes() if node.op == "PythonUDF")
    names = dict.fromkeys(call.fields["name"] for call in calls if call.fields.get("evalType") not in _BY_ROW)
    return [f"the value of {name} for a row does not depend on the other rows of its batch" for name in names]
