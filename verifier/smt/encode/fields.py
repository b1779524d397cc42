"""The fields that the model knows, class by class. A node with any other is not modelled.

An operator's are in its entry in the table. A list or an option of children is no field, unless its class has two.
"""

from __future__ import annotations

from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.table import EVAL_MODE, OPERATORS

# The bridge works these out. They are no arguments of the class.
_DERIVED = frozenset({"folded", "mode", "place", "unseeded", "scalar", "nullIntolerant", "context"})
_SUBQUERY = "outerAttrs exprId joinCond hint"
_REPARTITION = "partitionExpressions optNumPartitions optAdvisoryPartitionSize"

EXPRESSIONS = {
    name: frozenset(fields.split())
    for names, fields in {
        "Alias": "name id",
        "UnaryPositive KnownNotNull KnownNullable KnownFloatingPointNormalized KnownNotContainsNull": "",
        "AggregateExpression": "mode isDistinct resultId",
        "Count Min Max WindowExpression RowNumber Rank DenseRank PercentRank CumeDist NTile ReplicateRows": "",
        "Sum Average": " ".join(EVAL_MODE),
        "First Last Lag Lead NthValue": "ignoreNulls",
        "SortOrder": "direction nullOrdering",
        "WindowSpecDefinition": "partitionSpec orderSpec",
        "SpecifiedWindowFrame": "frameType",
        "InSubquery Explode PosExplode Inline": "",
        "Exists LateralSubquery": _SUBQUERY,
        "ListQuery": f"{_SUBQUERY} numCols",
        "ScalarSubquery": f"{_SUBQUERY} mayHaveCountBug needSingleJoin",
    }.items()
    for name in names.split()
}
PLANS = {
    name: frozenset(f"child {fields}".split())
    for names, fields in {
        "Slot": "table output",
        "Stored": "name",
        "Project": "projectList",
        "Filter": "condition",
        "Join": "left right joinType condition hint",
        "LateralJoin": "left right joinType condition",
        "SubqueryAlias": "identifier",
        "View": "desc isTempView options",
        "Subquery": "correlated",
        "ResolvedHint": "hints",
        "LocalRelation": "output data isStreaming stream",
        "OneRowRelation Distinct": "",
        "Range": "start end step numSlices output isStreaming",
        "WithCTE": "plan cteDefs",
        "CTERelationDef": "id originalPlanWithPredicates underSubquery maxDepth forceSkipInline",
        "CTERelationRef": "cteId _resolved output statsOpt isStreaming recursive maxRows isUnlimitedRecursion",
        "Aggregate": "groupingExpressions aggregateExpressions hint",
        "Deduplicate": "keys dedupSpec",
        "Expand": "projections output",
        "Generate": "generator unrequiredChildIndex outer qualifier generatorOutput",
        "Union": "children byName allowMissingCol",
        "Intersect Except": "left right isAll",
        "Window": "windowExpressions partitionSpec orderSpec hint",
        "WindowGroupLimit": "partitionSpec orderSpec rankLikeFunction limit",
        "Sort": "order global hint",
        "GlobalLimit LocalLimit": "limitExpr",
        "Offset": "offsetExpr",
        "Repartition": "numPartitions shuffle",
        "RepartitionByExpression RebalancePartitions": _REPARTITION,
    }.items()
    for name in names.split()
}


def unknown_fields(node: Expr | Plan) -> list[str]:
    """None for a class that is not modelled anyway."""
    if isinstance(node, Plan):
        known = PLANS.get(node.op)
    else:
        known = OPERATORS[node.op].fields if node.op in OPERATORS else EXPRESSIONS.get(node.op)
    return [] if known is None else [name for name in node.fields if name not in known and name not in _DERIVED]


def check_fields(node: Expr | Plan) -> None:
    if unknown := unknown_fields(node):
        raise NotModelledError(f"the field {unknown[0]} of {node.op}")
