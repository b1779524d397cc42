"""The model of whole plans against Spark: on random plans and tables, and on each modelled node and function."""

import math
import os
from collections import Counter

import pytest

from verifier.campaign.options import MODES
from verifier.ir import types
from verifier.ir.case import Case, Column, Table
from verifier.ir.trees import plan
from verifier.oracles.compare.comparator import Comparator, Modelled
from verifier.oracles.model import ModelOracle
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.operators import FORMS
from verifier.smt.prove.bounded.evaluation import Evaluation
from verifier.smt.prove.bounded.operators import aggregates, plans, windows
from verifier.spark.errors import RejectedError
from verifier.spark.executor import Executor, interpreted
from verifier.spark.session import Setup
from verifier.strategies import general
from verifier.strategies.cases import examples
from verifier.strategies.databases import databases
from verifier.strategies.sampling import sample
from verifier.strategies.vocabulary import Vocabulary

COLUMNS = {
    "a": types.INT,
    "b": types.INT,
    "l": types.BIGINT,
    "d": types.DOUBLE,
    "n": types.DECIMALS[0],
    "s": types.STRING,
}
TABLES = (
    Table("t", tuple(Column(*column) for column in COLUMNS.items())),
    Table("u", (Column("x", types.INT), Column("y", types.INT))),
)
NESTED = Table("v", (Column("k", types.INT), Column("xs", types.INT_ARRAY), Column("m", types.INT_MAP)))
GENERATORS = (
    "SELECT k, p, e FROM v LATERAL VIEW OUTER posexplode(xs) AS p, e",
    "SELECT e, i, s FROM v LATERAL VIEW explode(IF(k > 0, xs, array(k, 7))) AS e LATERAL VIEW explode(m) AS i, s",
    "SELECT inline_outer(array(named_struct('f', k, 'g', 1), IF(k > 0, named_struct('f', 2, 'g', k), NULL))) FROM v",
)
FRAMES = (
    "ORDER BY b, a ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
    "ORDER BY b DESC, a ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
    "PARTITION BY s ORDER BY b DESC NULLS FIRST",
    "ORDER BY b RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING",
    "ORDER BY b DESC RANGE BETWEEN 2 PRECEDING AND 1 PRECEDING",
    "ORDER BY b NULLS LAST RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
    "ORDER BY b RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
)
SINCE_4 = "SELECT (SELECT y FROM u WHERE x = a) FROM t"
UNINTERPRETED = ("SELECT stddev(a), max_by(a, b) FROM t", "SELECT a, ntile(2) OVER (ORDER BY a) FROM t")
DECIMAL_AVERAGE = "SELECT avg(n) FROM t"
QUERIES = [
    *(f"SELECT sum({c}), min({c}), max({c}), count(DISTINCT {c}), sum(DISTINCT {c}) FROM t" for c in "aldn"),
    *(f"SELECT b, avg({c}), try_sum({c}) FILTER (WHERE a > 0) FROM t GROUP BY b" for c in "ald"),
    "SELECT b, try_sum(n) FILTER (WHERE a > 0) FROM t GROUP BY b",
    "SELECT d, min(s), count(a, b), count_if(a > 0), bool_and(b = 1) FROM t GROUP BY d",
    "SELECT first(a), last(a, true), any_value(b) FROM t",
    "SELECT a, b, grouping_id(), count(*) FROM t GROUP BY CUBE (a, b) HAVING grouping(a) = 0 OR max(l) > 0",
    "SELECT DISTINCT d, s FROM t",
    *(f"SELECT d FROM t {op} SELECT double(x) FROM u" for op in ("UNION", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")),
    *(f"SELECT b, a, sum(a) OVER ({frame}), count(*) OVER ({frame}) FROM t" for frame in FRAMES),
    "SELECT d, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w "
    "FROM t WINDOW w AS (ORDER BY d)",
    "SELECT a, lag(a) OVER w, lead(a, 2, b) OVER w, nth_value(a, 2) OVER w, last(a) OVER w "
    "FROM t WINDOW w AS (ORDER BY a, b)",
    *UNINTERPRETED,
    "SELECT * FROM (SELECT a, row_number() OVER (PARTITION BY b ORDER BY a) AS r FROM t) WHERE r <= 2",
    "SELECT s FROM t ORDER BY s DESC LIMIT 2 OFFSET 1",
    "SELECT a FROM t WHERE (a, b) NOT IN (SELECT x, y FROM u) AND (b > 0 OR EXISTS (SELECT 1 FROM u WHERE x = a))",
    "SELECT (SELECT count(*) FROM u WHERE x = a), (SELECT max(y) FROM u) FROM t",
    SINCE_4,
    "SELECT a, z FROM t LEFT JOIN LATERAL (SELECT y + a AS z FROM u WHERE x > b) ON z > 0",
    "WITH c AS (SELECT /*+ REPARTITION(2), REBALANCE */ x FROM u DISTRIBUTE BY x) "
    "SELECT * FROM c FULL JOIN c e USING (x)",
    "SELECT id, v, (SELECT 1) FROM range(1, 4) LEFT JOIN VALUES (1), (1), (5) AS w (v) ON id = v",
]


def is_taken(spark, query):
    return query != SINCE_4 or spark.installation.release >= (4, 0)


def judged(executor, seen, answers_wanted=math.inf):
    """Both the unoptimized plan and the optimized one, which holds the nodes that only rules write.

    A model that allows every answer rules none out, so it is also asked for its own. That is the slow part.
    """
    comparator = Comparator(executor)
    final = executor.optimized(Setup()).value.handle
    for handle in (executor.unoptimized.plan, final):
        [tree] = executor.spark.trees(handle)
        for index, database in enumerate(executor.databases if tree else ()):
            outcome = executor.outcome(interpreted(handle), index)
            try:
                model = Evaluation(tree, database)
            except NotModelledError:
                seen["not modelled"] += 1
                break
            if outcome.error:
                seen["raises"] += 1
            elif model.rules_out(outcome.rows):
                assert ModelOracle.check(comparator, Setup(), index), f"{outcome.rows}\n{executor.case.text(database)}"
                seen["a reported bug"] += 1
            elif not outcome.rows or seen["the one answer"] >= answers_wanted:
                seen["allowed"] += 1
            else:
                seen["nondeterministic" if comparator.outcome(Modelled(handle), index).error else "the one answer"] += 1


# The model knows only when a decimal average is NULL. Spark computes a short one in doubles, on which z3 is slow.
@pytest.mark.parametrize("query", [*QUERIES, pytest.param(DECIMAL_AVERAGE, marks=pytest.mark.thorough)])
def test_node_means_what_spark_does(spark, query):
    if not is_taken(spark, query):
        pytest.skip("not in this Spark")
    seen = Counter()
    for seed, mode in enumerate(MODES["both"]):
        [rows] = sample(databases(TABLES, count=8, bags=True), seed=(query, seed), count=1)
        with Executor(spark, Case(query, TABLES, mode), rows, Setup()) as executor:
            judged(executor, seen, answers_wanted=2)
    assert seen["the one answer"] + seen["nondeterministic"] + seen["allowed"] >= 8, seen
    assert seen["the one answer"] or query in (*UNINTERPRETED, DECIMAL_AVERAGE), seen


@pytest.mark.parametrize("query", GENERATORS)
def test_generator_means_what_spark_does(spark, query):
    seen = Counter()
    rows = [{"v": ((1, (5, None, 5), ((1, "a"), (2, None))), (0, (), ((3, "b"),)), (None, None, None), (2, (), ()))}]
    with Executor(spark, Case(query, (NESTED,)), rows, Setup()) as executor:
        judged(executor, seen)
    assert seen == {"the one answer": 2}


def test_drop_duplicates_keeps_one_whole_row_of_each_key(spark):
    with Executor(spark, Case("SELECT x, y, x + y FROM u", TABLES), [], Setup()) as executor:
        source = executor.tree
    kept = plan("Deduplicate", [source], {"keys": source.output[:1]}, {}, source.output)
    model = Evaluation(kept, {"u": ((1, 2), (1, 3), (None, 4))})
    answers = [(1, 2, 3)], [(1, 3, 4)], [(1, 2, 4)], [(1, 2, 3), (1, 3, 4)], []
    assert [model.rules_out([*rows, (None, 4, None)]) for rows in answers] == [False, False, True, True, True]


def test_every_node_and_function_has_a_query(spark):
    reached = set()
    for query in (query for query in QUERIES if is_taken(spark, query)):
        with Executor(spark, Case(query, TABLES), [], Setup()) as executor:
            steps = executor.optimized(Setup(), ["*"], trees=True).value.steps
            for tree in (executor.tree, *(step.after for step in steps)):
                reached |= {node.op for node in (*tree.walk(), *tree.nodes())}
    # Deduplicate comes only of DataFrames.
    assert {*plans._NODES, *aggregates.FUNCTIONS, *windows._BY_PLACE} - reached <= {"Deduplicate"}


@pytest.mark.slow
def test_random_plans(spark):
    """PLANS=2000 makes it a campaign."""
    forms = [form for form in FORMS if form.exact and form.since <= spark.installation.release]
    words = Vocabulary(
        forms, (types.INT, types.INT, types.STRING, types.DOUBLE), weights=dict.fromkeys(general.PLAN_NODES, 2)
    )
    seen = Counter()
    for i, example in enumerate(
        sample(examples(general.queries, words), seed=0, count=int(os.environ.get("PLANS", "40")))
    ):
        with Executor(spark, example.case.beneath(MODES["both"][i % 2]), example.databases[-5:-1], Setup()) as executor:
            try:
                executor.analyze()
            except RejectedError:
                continue
            judged(executor, seen)
    print(dict(seen))
    assert seen["the one answer"] > (seen.total() - seen["allowed"]) / 2


def test_a_wrong_answer_would_be_noticed(spark):
    with Executor(spark, Case("SELECT count(x) FROM u", TABLES), [], Setup()) as executor:
        model = Evaluation(executor.tree, {"u": ((None, 1), (2, 1))})
    assert (model.rules_out([(2,)]), model.rules_out([(1,)]), model.only_answer()) == (True, False, [(1,)])
