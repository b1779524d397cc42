"""The values of a query's subexpressions on a witness, from Spark."""

from __future__ import annotations

from dataclasses import replace

from verifier.inputs.parsing.syntax import Syntax
from verifier.ir.case import Case, Database
from verifier.oracles.compare.answer import Answer
from verifier.spark.errors import RejectedError
from verifier.spark.results import Span
from verifier.spark.session import Execution, Setup, Spark

_EXPRESSIONS = ("booleanExpression", "valueExpression", "primaryExpression")
_OBVIOUS = ("ConstantDefault", "ColumnReference", "Dereference", "Star", "ParenthesizedExpression")
_MOST, _LONGEST = 16, 100


def subexpressions(spark: Spark, setup: Setup, case: Case, database: Database) -> tuple[tuple[str, str], ...]:
    """Innermost first, each evaluated by itself on all combinations of the rows in the FROM clause."""
    if case.frame:
        return ()
    syntax = Syntax(spark, case.query, Setup(case.settings))
    source = syntax.first("fromClause")
    relations = ", ".join(map(syntax.text, syntax.all("relationPrimary", within=source))) if source else ""
    spans = sorted((span for span in syntax.spans if _is_telling(span)), key=lambda span: (span.end, -span.start))
    texts = [text for text in dict.fromkeys(map(syntax.text, spans)) if len(text) <= _LONGEST][:_MOST]
    values = []
    for text in texts:
        alone = replace(case, query=f"SELECT {text}" + (f" FROM {relations}" if relations else ""))
        with spark.scope() as scope:
            try:
                planned = spark.plan(f"{scope}/part", alone, setup, optimize=False).value
            except RejectedError:
                continue
            outcome = spark.run(alone, [Execution(planned.handle)], [database]).value[0].outcomes[0]
        # An aggregate of all the rows is not what the query computed for its groups.
        if planned.tree and planned.tree.op == "Project" and (outcome.error or outcome.rows):
            values.append((" ".join(text.split()), str(Answer.of(outcome))))
    return tuple(values)


def _is_telling(span: Span) -> bool:
    return span.rule in _EXPRESSIONS and span.label not in _OBVIOUS and len(span.children) > 1
