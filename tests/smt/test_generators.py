"""The bounded model keeps exploded arrays short. That must not pass a pair which differs on longer ones."""

import pytest

from verifier.ir.case import Case, Column, Table
from verifier.ir.trees import plan
from verifier.ir.types import INT, INT_ARRAY
from verifier.smt.prove.prover import Question, prove
from verifier.spark.executor import Executor
from verifier.spark.session import Setup

TABLES = (Table("t", (Column("a", INT), Column("b", INT), Column("xs", INT_ARRAY))),)
EXPLODED = "SELECT x FROM t LATERAL VIEW posexplode(xs) AS pos, x"


def tree(spark, query):
    with Executor(spark, Case(query, TABLES), [], Setup()) as executor:
        return executor.tree


@pytest.mark.parametrize(
    "condition",
    [
        "pos < 5",
        "size(xs) < 5",
        "pos * 2 < 9",
        "pos % 4 = pos",
        "size(xs) - pos < 5",
        "get(xs, 4) IS NULL",
        "try_element_at(xs, -5) IS NULL",
        "xs <> array(1, 2, 3, 4, 5)",
        "xs <> array(a, a, a, a, a)",
        "xs NOT IN (SELECT * FROM VALUES (array(1, 2, 3, 4, 5)))",
    ],
)
def test_a_condition_that_only_long_arrays_fail_is_not_passed(spark, condition):
    proof = prove(tree(spark, EXPLODED), tree(spark, f"{EXPLODED} WHERE {condition}"), Question(bound=2))
    assert proof.verdict == "unknown"
    assert "do not reach" in proof.reason


def test_nor_are_as_many_subscripts_as_the_bound(spark):
    both = " UNION ALL ".join(f"SELECT get(xs, {i}) FROM t WHERE size(xs) > {i}" for i in range(2))
    assert "--bound 3" in prove(tree(spark, EXPLODED), tree(spark, both), Question(bound=2)).reason


def test_with_no_table_there_is_no_bound_on_a_length(spark):
    before = "SELECT x FROM VALUES (9) AS v (n) LATERAL VIEW posexplode(sequence(1, n)) AS pos, x"
    assert prove(tree(spark, before), tree(spark, f"{before} WHERE pos < 5"), Question(bound=2)).verdict == "unknown"


@pytest.mark.parametrize(("function", "verdict"), [("first", "bounded"), ("last", "unknown"), ("max", "unknown")])
def test_drop_duplicates_agrees_with_first(spark, function, verdict):
    source = tree(spark, "SELECT a, b FROM t")
    kept = plan("Deduplicate", [source], {"keys": source.output[:1]}, {}, source.output)
    grouped = tree(spark, f"SELECT a, {function}(b) FROM t GROUP BY a")
    assert [prove(*pair, Question(bound=2)).verdict for pair in ((kept, grouped), (grouped, kept))] == [verdict] * 2
