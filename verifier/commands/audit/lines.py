"""Which lines of the checklist each kind of function gets, and what it means to fail one."""

from __future__ import annotations

from verifier.oracles.kinds import Kind
from verifier.triage.finding import ChecklistLine as Line

_OF_AGGREGATES = {
    *(Line.MERGE, Line.ORDER, Line.NO_ROWS, Line.NULL_INPUTS, Line.DISTINCT_FILTER, Line.WINDOW, Line.BUFFER)
}
_OF_SCALARS = {Line.NULL_INTOLERANCE, Line.FOLDING, Line.EVALUATIONS}
_NOT_ASKED = {
    "scalar": _OF_AGGREGATES,
    "aggregate": _OF_SCALARS,
    "window": _OF_AGGREGATES | _OF_SCALARS | {Line.NULLABLE, Line.EQUALITY, Line.COLLATION, Line.FLOATS},
    "generator": _OF_AGGREGATES | _OF_SCALARS | {Line.NULLABLE, Line.EQUALITY},
}

FAULTS = {
    Line.NULL_INTOLERANCE: (Kind.WRONG_DECLARATION, "declares null-intolerance, yet gives a value for a NULL argument"),
    Line.NULLABLE: (Kind.WRONG_DECLARATION, "says that it is not nullable, yet gives NULL"),
    Line.BACKENDS: (Kind.BACKEND_MISMATCH, "generated code and the interpreter disagree"),
    Line.FOLDING: (Kind.WRONG_RESULT, "constants give another result than columns"),
    Line.DETERMINISTIC: (
        Kind.WRONG_DECLARATION,
        "says that it is deterministic, yet gives another result for the same row",
    ),
    Line.EVALUATIONS: (Kind.EXTRA_EVALUATION, "evaluates an argument more than once"),
    Line.ERRORS: (Kind.NEW_ERROR, "raises an error that has no class"),
    Line.STATE: (Kind.WRONG_RESULT, "one row changes the answer for another"),
    Line.COPIES: (Kind.WRONG_RESULT, "does not survive being copied or serialized"),
    Line.EQUALITY: (Kind.WRONG_RESULT, "two calls with different answers are semanticEquals"),
    Line.SQL: (Kind.WRONG_DECLARATION, "its sql does not parse back to the same call"),
    Line.TYPE: (Kind.WRONG_DECLARATION, "gives a value that does not fit its type"),
    Line.COLLATION: (Kind.WRONG_RESULT, "tells apart strings that their collation makes equal"),
    Line.FLOATS: (Kind.WRONG_RESULT, "does not compare -0.0 or NaN as SQL does"),
    Line.EXAMPLES: (Kind.WRONG_DECLARATION, "a documented example does not give its documented result"),
    Line.ARGUMENTS: (Kind.WRONG_RESULT, "its result depends on which arguments are constant, NOT NULL or computed"),
    Line.PARQUET: (Kind.WRONG_RESULT, "gives another result in a real job on Parquet"),
    Line.MERGE: (Kind.WRONG_RESULT, "its result depends on how the rows are partitioned"),
    Line.ORDER: (Kind.WRONG_RESULT, "its result depends on the order of the rows, which its docs do not say"),
    Line.NO_ROWS: (Kind.WRONG_RESULT, "gives a wrong result for no rows"),
    Line.NULL_INPUTS: (Kind.WRONG_RESULT, "does not pass over a NULL"),
    Line.DISTINCT_FILTER: (Kind.WRONG_RESULT, "gives a wrong result with DISTINCT or FILTER"),
    Line.WINDOW: (Kind.WRONG_RESULT, "gives a wrong result as a window function"),
    Line.BUFFER: (Kind.WRONG_RESULT, "its buffer does not survive being serialized, or lying beside another"),
}
UNDECLARED_STATE = (Kind.WRONG_DECLARATION, "keeps state from row to row, and does not say that it is stateful")


def lines_of(kind: str) -> list[Line]:
    return [line for line in Line if line not in _NOT_ASKED[kind]]
