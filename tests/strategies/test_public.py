"""`verifier.strategies` as a user meets it, with no JVM."""

import re
import subprocess
import sys
from datetime import date
from decimal import Decimal
from random import Random

import pytest
from hypothesis import Phase, find, given, settings, target
from hypothesis.database import InMemoryExampleDatabase
from pyspark.sql import types as T

from verifier import VerifierError, strategies
from verifier.strategies.sampling import sample

SCHEMA = "a INT, b INT, s STRING, d DOUBLE, p BOOLEAN"
SEEDS = range(3)


def smallest(strategy, condition):
    """The same from any seed."""
    search = settings(max_examples=3000, phases=[Phase.generate, Phase.shrink], derandomize=False)
    [found] = {
        repr(x): x for seed in SEEDS for x in [find(strategy, condition, settings=search, random=Random(seed))]
    }.values()
    return found


@pytest.mark.parametrize(
    ("type", "word", "expected"),
    [
        ("INT", "", "a"),
        ("INT", " + ", "(a + a)"),
        ("INT", "coalesce", "coalesce(a, a)"),
        ("BOOLEAN", " OR ", "(p OR p)"),
        ("BOOLEAN", "(NOT ", "(NOT p)"),
        ("STRING", "concat(", "concat(s, s)"),
    ],
)
def test_an_expression_shrinks_to_the_smallest(type, word, expected):
    assert smallest(strategies.expressions(type, schema=SCHEMA), lambda e: word in e.sql).sql == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (bool, [(0, "", 0.0)]),
        (lambda rows: len(rows) > 2, [(0, "", 0.0)] * 3),
        (lambda rows: any(s is None for _, s, _ in rows), [(0, None, 0.0)]),
        (lambda rows: any((a or 0) > 100 for a, _, _ in rows), [(101, "", 0.0)]),
        (lambda rows: any((d or 0) > 100 for _, _, d in rows), [(0, "", 101.0)]),
        (lambda rows: any(a == 2**31 - 1 for a, _, _ in rows), [(2**31 - 1, "", 0.0)]),
    ],
)
def test_rows_shrink_to_the_smallest(condition, expected):
    assert smallest(strategies.rows("a INT, s STRING, d DOUBLE"), condition) == expected


@pytest.mark.parametrize(
    ("type", "condition", "expected"),
    [
        ("DECIMAL(10,2)", lambda v: v and v > 5, Decimal("5.01")),
        ("DATE", lambda v: v and v.year > 2000, date(2001, 1, 1)),
        ("ARRAY<INT>", lambda v: v and None in v, [None]),
    ],
)
def test_a_value_shrinks_to_the_smallest(type, condition, expected):
    assert smallest(strategies.values(type), condition) == expected


def test_a_query_and_a_schema_shrink():
    queries = strategies.queries(schema="a INT")
    assert smallest(queries, lambda q: True).sql == "SELECT t.a AS r1 FROM t"
    assert (
        smallest(queries, lambda q: "UNION" in q.sql).sql
        == "SELECT t.a AS r1 FROM t UNION ALL SELECT t2.a AS r2 FROM t t2"
    )
    assert smallest(strategies.schemas(), lambda schema: "DATE" in schema) == "c1 DATE"


def test_they_pass_the_health_checks_and_print_as_sql():
    wide = strategies.schemas().flatmap(lambda s: strategies.rows(s).map(lambda rows: (s, rows)))
    seen = set()

    # Speed is for the benchmarks.
    @settings(suppress_health_check=["too_slow"])
    @given(strategies.expressions("BOOLEAN", schema=SCHEMA), strategies.queries(schema=SCHEMA), wide)
    def run(expression, query, table):
        assert str(expression) == repr(expression) == expression.sql
        assert f"{query}" == query.sql
        seen.add(query)

    run()
    assert len(seen) > 25


@pytest.mark.thorough
def test_the_example_database_replays_a_failure_first():
    calls = []

    @settings(database=InMemoryExampleDatabase(), derandomize=False, max_examples=2000)
    @given(strategies.expressions("INT", schema=SCHEMA), strategies.rows(SCHEMA))
    def run(expression, rows):
        calls.append((expression.sql, rows))
        assert not (" * " in expression.sql and rows)

    with pytest.raises(AssertionError) as failure:
        run()
    assert f"expression={calls[-1][0]}," in "\n".join(failure.value.__notes__)
    failing = calls[-1]
    calls.clear()
    with pytest.raises(AssertionError):
        run()
    assert calls[0] == failing


def test_target_climbs():
    def highest(targets):
        sums = []

        @settings(max_examples=400)
        @given(strategies.rows("a TINYINT NOT NULL"))
        def run(rows):
            sums.append(sum(a for (a,) in rows))
            if targets:
                target(sums[-1])

        run()
        return max(sums)

    assert highest(targets=True) > highest(targets=False)


def test_options_bound_depth_and_size_and_pick_operators():
    found = sample(
        strategies.expressions("BOOLEAN", schema="a INT", max_depth=3, max_size=4, operators=["+", "GreaterThan"]),
        seed=0,
        count=400,
    )
    assert {word for e in found for word in re.findall(r" ([-+*/<>=%]+) ", e.sql)} == {"+", ">"}
    assert (max(e.depth for e in found), max(e.size for e in found)) == (3, 4)
    only_joins = sample(strategies.queries(schema=SCHEMA, clauses=["join"], max_depth=0), seed=0, count=200)
    words = {word for q in only_joins for word in re.findall(r"WHERE|GROUP|OVER|UNION|LIMIT|\(SELECT|JOIN", q.sql)}
    assert words == {"JOIN"}


@pytest.mark.parametrize("allowed", [False, True])
def test_nulls_and_nondeterminism_are_there_only_if_allowed(allowed):
    options = {"schema": SCHEMA, "allow_nulls": allowed, "allow_nondeterminism": allowed}
    for strategy in (strategies.expressions("INT", **options), strategies.queries(**options)):
        text = repr(sample(strategy, seed=0, count=300))
        assert ("CAST(NULL" in text, "rand(" in text) == (allowed, allowed)
    rows = sample(strategies.rows("a INT, xs ARRAY<STRUCT<x: INT>>", allow_nulls=allowed), seed=0, count=100)
    assert ("None" in repr(rows)) == allowed


def test_rows_keep_to_their_sizes_and_tables():
    sizes = {len(rows) for rows in sample(strategies.rows("a INT", min_size=2, max_size=4), seed=0, count=100)}
    assert sizes == {2, 3, 4}
    assert (
        len(
            find(strategies.rows("a INT", min_size=150, max_size=200), bool, settings=settings(phases=[Phase.generate]))
        )
        == 150
    )
    for schema in ({"t": "a INT", "u": "b INT"}, "CREATE TABLE t (a INT) USING parquet; CREATE TABLE u (b INT)"):
        assert smallest(strategies.rows(schema), lambda db: db["u"]) == {"t": [], "u": [(0,)]}


def test_pysparks_own_check_takes_the_rows():
    schema = T.StructType(
        [
            T.StructField("a b", T.ByteType(), nullable=False),
            T.StructField("xs", T.ArrayType(T.FloatType(), containsNull=False)),
            T.StructField("m", T.MapType(T.DateType(), T.DecimalType(4, 4))),
            T.StructField("st", T.StructType([T.StructField("x`y", T.TimestampType(), nullable=False)])),
            T.StructField("rest", T.StructType().add("n", T.TimestampNTZType()).add("i", T.DayTimeIntervalType())),
        ]
    )
    check = T._make_type_verifier(schema)
    rows = [row for found in sample(strategies.rows(schema), seed=0, count=100) for row in found]
    for row in rows:
        check(row)
    assert len(rows) > 200


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: strategies.values("INTT"), "expected a type that they can generate, and found INTT"),
        (lambda: strategies.values(int), "not type"),
        (lambda: strategies.rows("a INT PRIMARY KEY"), "found PRIMARY"),
        (lambda: strategies.rows("a INT, A INT"), "Two columns have one name"),
        (lambda: strategies.rows("a INT", min_size=9), "`max_size` is a whole number of at least 9"),
        (lambda: strategies.expressions("INT", operators=["coalese"]), "Did you mean coalesce"),
        (lambda: strategies.expressions("INT", schema={"t": "a INT", "u": "b INT"}), "one table"),
        (lambda: strategies.queries(schema="a INT", clauses=["PIVOT"]), "no clause PIVOT"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(VerifierError, match=re.escape(message)):
        make()


def test_they_need_no_java_and_no_pyspark(tmp_path):
    script = (
        "import sys, hypothesis; from verifier import strategies\n"
        "print(hypothesis.find(strategies.queries(schema='a INT'), bool), 'pyspark' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env={}, capture_output=True, text=True, check=True
    )
    assert done.stdout == "SELECT t.a AS r1 FROM t False\n"
