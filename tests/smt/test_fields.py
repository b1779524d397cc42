"""The model knows every field of every class that it models. `make compat` runs this on each release."""

import pytest

from tests.releases import names_of
from verifier.campaign.options import MODES
from verifier.ir.case import Case, Column, Table, View
from verifier.ir.trees import expr, plan, project
from verifier.ir.types import INT, STRING
from verifier.smt.encode import fields
from verifier.smt.encode.table import OPERATORS
from verifier.smt.prove.prover import Question, prove
from verifier.spark.executor import Executor
from verifier.spark.session import Setup

TABLES = (Table("t", (Column("a", INT), Column("b", INT), Column("s", STRING))),)
QUERIES = (
    "SELECT +a, sum(a), avg(a), count(DISTINCT b), min(b), max(b), first(b), last(b) FROM t GROUP BY ROLLUP (a)",
    "SELECT row_number() OVER w, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, "
    "ntile(2) OVER w, lag(a) OVER w, lead(a) OVER w, nth_value(a, 2) OVER w FROM t WINDOW w AS (ORDER BY a)",
    "SELECT * FROM (SELECT a, rank() OVER (ORDER BY a) AS r FROM t) WHERE r < 3 ORDER BY a LIMIT 2 OFFSET 1",
    "SELECT (SELECT max(b) FROM t u WHERE u.a = t.a) FROM t WHERE a IN (SELECT b FROM t) OR EXISTS (SELECT 1 FROM t)",
    "SELECT * FROM t, LATERAL (SELECT a + 1), range(2), VALUES (1), (2) JOIN kept ON true",
    "SELECT * FROM t, LATERAL explode(array(a)), LATERAL posexplode(array(b)), LATERAL inline(array(struct(s)))",
    "WITH c AS (SELECT /*+ REPARTITION(2), REBALANCE, BROADCAST(t) */ a FROM t DISTRIBUTE BY a) "
    "SELECT a FROM c INTERSECT ALL SELECT a FROM c EXCEPT SELECT DISTINCT b FROM t UNION SELECT 1",
)
# Only DataFrames and the optimizer's hints to itself make these. Spark 4 replaces `+a`. All but one have just a child.
OUT_OF_SQLS_REACH = {
    "Deduplicate",
    "UnaryPositive",
    "KnownNotNull",
    "KnownNullable",
    "KnownFloatingPointNormalized",
    "KnownNotContainsNull",
}


def nodes_of(spark, case):
    with Executor(spark, case, [], Setup()) as executor:
        steps = executor.optimized(Setup(), ["*"], trees=True).value.steps
        trees = (executor.tree, *(tree for step in steps for tree in (step.before, step.after)))
    return {node for tree in trees for node in (*tree.walk(), *tree.nodes())}


@pytest.mark.parametrize("op", OPERATORS)
def test_an_operator_has_no_field_that_its_encoding_does_not_know(spark, op):
    form = next(form for form in OPERATORS[op].forms if form.since <= spark.installation.release)
    table = Table("t", (*(Column(f"c{i}", type) for i, type in enumerate(form.args)), Column("z", INT)))
    query = f"SELECT {form.sql(*(column.name for column in table.columns))} FROM t"
    found = [
        node
        for mode in MODES["both"]
        for node in nodes_of(spark, Case(query, (table,), mode))
        if node.op in names_of(op)
    ]
    assert found
    assert [name for node in found for name in fields.unknown_fields(node)] == []


def test_nor_has_any_other_class(spark):
    views = (View("kept", "SELECT 1 AS one", stored=True),)
    found = {node for query in QUERIES for node in nodes_of(spark, Case(query, TABLES, views=views))}
    assert {(node.op, name) for node in found for name in fields.unknown_fields(node)} == set()
    assert {*fields.EXPRESSIONS, *fields.PLANS} - {node.op for node in found} <= OUT_OF_SQLS_REACH


def test_each_evaluation_mode_is_exported(spark):
    query = "SELECT sum(a), try_sum(a), avg(a), try_avg(a), max(a + 1), max(try_add(a, 1)) FROM t"
    found = nodes_of(spark, Case(query, TABLES, MODES["on"][0]))
    modes = {(node.op, node.fields.get("mode")) for node in found if node.op in ("Sum", "Average", "Add")}
    assert modes >= {(op, mode) for op in ("Sum", "Average", "Add") for mode in ("ANSI", "TRY")}
    assert None not in dict(map(reversed, modes))


def test_a_field_that_is_not_known_stops_the_model(spark):
    with Executor(spark, Case("SELECT a & a FROM t WHERE a > 0", TABLES), [], Setup()) as executor:
        source, [both] = executor.tree.children[0], executor.tree.expressions[0].args
    question, plain = Question(bound=2), project([both.args[0]], source)
    novel = expr(both.op, both.type, both.args, {**both.fields, "saturating": "true"})
    assert prove(project([both], source), plain, question).verdict == "proved"
    assert prove(project([novel], source), plain, question).verdict == "unknown"
    sampled = plan(source.op, source.children, source.parts, {**source.fields, "fraction": "0.5"}, source.output)
    assert "fraction" in prove(project([both], sampled), plain, question).reason
