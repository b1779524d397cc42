"""A half-decorrelated subquery means what the ordinary one does, unless the decorrelation went wrong."""

import pytest

from verifier.campaign.options import MODES
from verifier.ir.case import Case, Column, Table
from verifier.ir.trees import expr, plan
from verifier.ir.types import DOUBLE, INT
from verifier.smt.prove.bounded.evaluation import Evaluation
from verifier.smt.prove.prover import Question, prove
from verifier.smt.prove.recorrelation import recorrelated
from verifier.spark.executor import Executor, interpreted
from verifier.spark.session import Setup

TABLES = (
    Table("t", (Column("a", INT), Column("b", INT), Column("d", DOUBLE))),
    Table("u", (Column("x", INT), Column("y", INT))),
)
ROWS = {"t": ((1, 2, 0.0), (2, 0, 0.0), (None, 0, 0.0), (1, 1, 0.0)), "u": ((1, 2), (1, None), (0, 0), (None, 1))}
COUNTED = "SELECT (SELECT count(*) FROM u WHERE x = a) FROM t"
OVER_A_DOMAIN = "SELECT (SELECT count(y) FROM u WHERE x < a) FROM t"
QUERIES = [
    COUNTED,
    OVER_A_DOMAIN,
    "SELECT a FROM t WHERE b < (SELECT coalesce(max(y), 1) FROM u WHERE x = a AND b >= 0)",
    "SELECT (SELECT count(*) FROM u WHERE x = a HAVING count(*) = 0) FROM t",
    "SELECT (SELECT count(*) FROM u WHERE x = a GROUP BY x) FROM t",
    "SELECT a FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE x = a AND y > b)",
    "SELECT a FROM t WHERE b NOT IN (SELECT y FROM u WHERE x = a)",
    "SELECT a, c FROM t, LATERAL (SELECT max(y) AS c FROM u WHERE x < a)",
    "SELECT a, c FROM t LEFT JOIN LATERAL (SELECT y AS c FROM u WHERE x = a UNION ALL SELECT b FROM u WHERE y > a)",
]


def pulled_up(executor):
    steps = executor.optimized(Setup(), ["*"], trees=True).value.steps
    return next(step for step in steps if step.rule.endswith("PullupCorrelatedPredicates"))


def step_of(spark, query):
    with Executor(spark, Case(query, TABLES, MODES["off"][0]), [], Setup()) as executor:
        return pulled_up(executor)


def is_half_decorrelated(tree):
    return any(e.fields.get("joinCond", "0") != "0" for e in tree.nodes())


def changed(tree, change):
    """With each node of its subqueries changed."""

    def below(node):
        return change(node.rebuilt([below(child) for child in node.children]))

    return tree.transformed(lambda e: expr(e.op, e.type, e.args, e.fields, e.value, [*map(below, e.plans)], e.name))


@pytest.mark.parametrize("query", QUERIES)
def test_it_gives_what_spark_does(spark, query):
    with Executor(spark, Case(query, TABLES, MODES["off"][0]), [ROWS], Setup()) as executor:
        step = pulled_up(executor)
        outcome = executor.outcome(interpreted(step.after_handle), 0)
    assert is_half_decorrelated(step.after)
    assert not is_half_decorrelated(recorrelated(step.after))
    assert sorted(Evaluation(step.after, ROWS).only_answer(), key=repr) == sorted(outcome.rows, key=repr)


@pytest.mark.parametrize("query", [COUNTED, OVER_A_DOMAIN])
def test_forgetting_the_count_bug_is_not_passed(spark, query):
    step = step_of(spark, query)
    forgetful = step.after.transformed(lambda e: e.with_args(e.args, mayHaveCountBug="[false]") if e.plans else e)
    assert prove(step.before, step.after, Question(bound=2)).verdict in ("proved", "bounded")
    assert prove(step.before, forgetful, Question(bound=2)).witnesses


def test_a_domain_whose_rows_are_mixed_stays(spark):
    def limited(node):
        return plan("LocalLimit", [node], {}, {}, node.output) if node.op == "DomainJoin" else node

    assert is_half_decorrelated(recorrelated(changed(step_of(spark, OVER_A_DOMAIN).after, limited)))


def test_a_key_that_no_condition_fixes_stays(spark):
    def split(node):
        if node.op != "Aggregate":
            return node
        parts = {**node.parts, "groupingExpressions": node.children[0].output}
        return plan(node.op, node.children, parts, node.fields, node.output)

    assert is_half_decorrelated(recorrelated(changed(step_of(spark, COUNTED).after, split)))


def test_a_domain_of_floats_stays(spark):
    """It has no negative zero."""
    step = step_of(spark, "SELECT c FROM t, LATERAL (SELECT string(d) AS c FROM u)")
    assert is_half_decorrelated(recorrelated(step.after))


def test_a_step_within_the_subquery_is_proved_for_any_domain(spark):
    with Executor(spark, Case(OVER_A_DOMAIN, TABLES), [], Setup()) as executor:
        steps = executor.optimized(Setup(), ["*"], trees=True).value.steps
    inside = [step for step in steps if step.before.op == "Subquery"]
    verdicts = {prove(s.before, s.after).verdict for s in inside if any(n.op == "DomainJoin" for n in s.before.walk())}
    assert verdicts == {"proved"}
