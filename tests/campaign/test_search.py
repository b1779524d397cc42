"""Branch coverage, the cases that `--corpus-dir` keeps, and what a budget allows."""

import time
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from random import Random

import pytest

from verifier.campaign import shard_file
from verifier.campaign.batches import Runner
from verifier.campaign.cases import kept
from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.probes import Prober
from verifier.campaign.cases.sieve import Interest, Sieve
from verifier.campaign.cases.sources import QuerySearch
from verifier.campaign.cases.vocabulary import vocabulary
from verifier.campaign.coverage import few_that_take
from verifier.campaign.order import Order, batch_span
from verifier.campaign.schedule import Extent
from verifier.campaign.subjects.selection import every_rule, rule_subject
from verifier.campaign.subjects.user_code import Loaded, UserCode, load
from verifier.commands.check import Request, check, keep_cases_of, merge
from verifier.errors import VerifierError
from verifier.ir.case import ANSI, Case, Column, Table
from verifier.ir.types import BOOLEAN, INT, STRING, VOID
from verifier.oracles.kinds import Kind
from verifier.report import wording
from verifier.smt.prove.prover import Question
from verifier.spark.bytecode import mentions
from verifier.spark.executor import EVERY_RULE, Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Build, Setup, Spark
from verifier.strategies.cases import Example
from verifier.strategies.choices import Choices
from verifier.strategies.databases import databases_near
from verifier.strategies.stacks.queries import stacked
from verifier.strategies.tables import tables_of
from verifier.strategies.terms import Term, compose, reference
from verifier.strategies.writer import Writer
from verifier.triage.allowance import Allowance

NARROW = Path(__file__).parents[1] / "cases/rules/Narrow.scala"
CODE = UserCode((NARROW,))


@pytest.mark.slow
def test_the_lines_of_a_branch_that_no_case_took_are_named(run):
    report = run(check, Request(("narrow.HalfReached",), code=CODE, extent=Extent(6)))
    [row] = report.rules
    lines = {line.strip()[:15]: f"Narrow.scala:{n}" for n, line in enumerate(NARROW.read_text().splitlines(), 1)}
    assert lines["if (column.null"] in row.untaken_at
    assert (report.outcome, row.fired > 0, 0 < row.branches_taken < row.branches) == ("passed", True, True)
    assert "Narrow.scala:" in wording.coverage(report.rules)[0]


@pytest.mark.slow
def test_a_bug_of_one_pair_of_types_is_found(run):
    report = run(check, Request(("narrow.ComparesBeforeCast",), code=CODE, seed_corpus=False), shrink_seconds=2)
    assert [f.blame for f in report.findings if f.status == "new"][:1] == ["ComparesBeforeCast"]


@pytest.mark.slow
def test_a_rule_that_marks_its_nodes_meets_a_fresh_tree_each_time(run):
    report = run(check, Request(("narrow.MarksItsNodes",), code=CODE), shrink_seconds=1)
    assert [(f.blame, f.confirmed_by) for f in report.findings if f.status == "new"] == [("MarksItsNodes", "query")]


@pytest.mark.slow
def test_a_query_on_which_the_rule_throws_is_always_a_case(pool):
    loaded = load(pool, CODE)
    subject = rule_subject(loaded, "narrow.ThrowsOnOneConstant", Setup())
    seeds = [Seed(Term(f"SELECT {number}", VOID)) for number in (1, 4711)]
    probes = Prober(loaded.spark, subject, subject.watch, [()], Choices(0))(seeds)
    assert [probe.is_suspect for probe in probes] == [False, True]


@pytest.mark.thorough
@pytest.mark.parametrize("rule", ["OptimizeIn", None])
def test_each_of_the_user_s_queries_is_a_case(spark, rule):
    subject = rule_subject(Loaded(spark, ()), rule, Setup()) if rule else every_rule(spark, Setup())
    home, queries = Case("", (Table("t", (Column("a", INT),)),)), [f"SELECT a IN ({n}) FROM t" for n in range(10)]
    source = QuerySearch(subject, tuple(Seed(Term(sql, VOID), home) for sql in queries))
    examples = source(spark, Order(0, subject.name, 0, 0, 20, [()], Question()))
    assert {example.case.query for example in examples} >= set(queries)


def test_one_expression_s_error_hides_no_other_s_wrong_value(spark):
    a, s = reference("t", Column("a", INT)), reference("t", Column("s", STRING))
    terms = [
        compose("({0} DIV 0)", INT, a),
        compose("lower(upper({0}))", STRING, s),
        compose("no_such_function({0})", INT, a),
        compose("concat({0})", STRING, s),
    ]
    sieve = Sieve(spark, every_rule(spark, Setup()), EVERY_RULE, Question(), Random(0))
    found = {each.term: each.interest for each in sieve(terms, ((ANSI, "true"),))}
    assert [found[term] for term in terms] == [Interest.FIRED, Interest.WRONG_VALUE, Interest.UNTRIED, Interest.NONE]


def test_the_sieve_picks_the_few_expressions_that_take_new_branches(spark):
    rule = "org.apache.spark.sql.catalyst.optimizer.LikeSimplification"
    s, patterns = reference("t", Column("s", STRING)), ("a%", "b%", "%a", "%b", "%a%")
    terms = [compose(f"({{0}} LIKE '{pattern}')", BOOLEAN, s) for pattern in patterns]
    sieve = Sieve(spark, replace(every_rule(spark, Setup()), cover=(rule,)), [rule], Question(), Random(0))
    picked = [{each.term for each in sieve(terms, ()) if each.interest is Interest.NEW_BRANCH} for _ in range(2)]
    assert picked == [{terms[0], terms[2], terms[4]}, set()]


def test_few_queries_are_chosen_to_take_the_wanted_branches():
    branches = {"low": 0b00011, "wide": 0b01110, "within": 0b00110, "unwanted": 0b10000}
    assert few_that_take(branches, 0b01111) == ["wide", "low"]


@pytest.mark.slow
def test_a_plan_does_not_outlive_its_jvm(pool):
    with Spark(Build(pool.installation)) as own, Executor(own, Case("SELECT 1"), [{}], Setup()) as executor:
        executor.analyze()
        own.close()
        with pytest.raises(SparkDiedError):
            executor.run(executor.unoptimized)


def test_the_rules_that_a_patch_changed_get_the_first_turn(spark):
    rule, subject = "org.apache.spark.sql.catalyst.optimizer.OptimizeIn", every_rule(spark, Setup())
    source = QuerySearch(replace(subject, cover=(rule,)), first=(rule,))
    assert next(source(spark, Order(0, subject.name, 0, 0, 50, [()], Question()))).aim == rule


@pytest.mark.slow
def test_rows_near_a_witness_that_spark_runs_right_are_tried(pool):
    loaded = load(pool, UserCode((NARROW.parents[1] / "elusive",)))
    subject = rule_subject(loaded, "elusive.FactorialIsNeverNull", Setup())
    case = Case("SELECT factorial(a) IS NULL FROM t", (Table("t", (Column("a", INT),)),))
    [checked] = Runner(loaded.spark, subject, [()], Question()).run([Example(case, [{}])])
    assert checked.record.trials[0].unreproduced == ["elusive.FactorialIsNeverNull"]
    assert [candidate.mismatch.kind for candidate in checked.candidates] == [Kind.WRONG_RESULT]


def test_kept_cases_come_back_as_they_were(spark, tmp_path):
    choices, words, keeper = Choices(0), vocabulary(spark, Setup()), kept.Keeper([])
    trees = [stacked(Writer(choices, words)) for _ in range(40)]
    for number, tree in enumerate(trees):
        case = Case(tree.sql, settings=((ANSI, "true"),))
        keeper.offer(f"{number:016x}", Example(case, [], tree=tree), {"Rule@1": 1 << number // 2}, {})
    kept.write(tmp_path, keeper.added)
    read = kept.read(tmp_path)
    first_of_each = {number // 2: tree for number, tree in reversed(list(enumerate(trees))) if tree.tables}
    wanted = [(tree.sql, tables_of(tree), ((ANSI, "true"),)) for _, tree in sorted(first_of_each.items())]
    assert [(case.tree.sql, tables_of(case.tree), case.settings) for case in read] == wanted


@pytest.mark.parametrize(
    ("text", "message"), [("{", "damaged"), ('{"format": 1}', "damaged"), ('{"format": 2}', "newer catalyst-verifier")]
)
def test_a_kept_case_that_cannot_be_read_is_named(tmp_path, text, message):
    (tmp_path / "a.case.json").write_text(text)
    with pytest.raises(VerifierError, match=rf"a\.case\.json .*{message}"):
        kept.read(tmp_path)


@pytest.mark.slow
def test_a_later_run_starts_from_the_corpus_dir(run, spark, tmp_path):
    run(check, Request(("OptimizeIn",), extent=Extent(4), corpus_dir=tmp_path))
    earlier, subject = kept.read(tmp_path), rule_subject(Loaded(spark, ()), "OptimizeIn", Setup())
    source = QuerySearch(replace(subject, cover=subject.watch), kept=earlier)
    later = {example.case.query for example in source(spark, Order(1, subject.name, 0, 0, 4, [()], Question()))}
    assert later & {case.tree.sql for case in earlier}

    run(check, Request(("OptimizeIn",), extent=Extent(4), corpus_dir=tmp_path), seed=1)
    taken = [bits for case in kept.read(tmp_path) for bits in case.branches.values()]
    assert sum(taken) == reduce(or_, taken), "a branch is kept only once"


@pytest.mark.thorough
def test_shards_leave_the_corpus_dir_to_merge_and_add_up_to_the_whole(run, tmp_path):
    request = Request(("OptimizeIn",), extent=Extent(70), corpus_dir=tmp_path)
    shards = [run(check, replace(request, extent=Extent(70, shard=(i, 2)))).shard for i in (1, 2)]
    found = [shard_file.parse(text, "") for text in shards]
    assert kept.read(tmp_path) == ()
    assert merge(found).rules == run(check, replace(request, corpus_dir=None)).rules
    keep_cases_of(found, tmp_path)
    assert {"OptimizeIn"} == {rule for case in kept.read(tmp_path) for rule in case.rules}


def test_batches_cover_each_case_once():
    for largest in (50, 200, 800):
        numbers = [number for batch in range(14) for number in batch_span(batch, largest)]
        assert numbers == list(range(len(numbers)))


def test_minimizing_gets_at_most_a_fifth_and_nothing_after_the_end():
    allowance = Allowance(1000, ends=time.time() + 10_000)
    for _ in range(500):
        allowance.spent += allowance.seconds(Kind.WRONG_RESULT)
        allowance.turns += 1
    assert 150 < allowance.spent <= 200
    assert Allowance(1000, ends=time.time() - 1).seconds(Kind.WRONG_RESULT) == 0


def test_rows_near_a_witness_differ_from_it_in_one_cell():
    tables, witness = [Table("t", (Column("a", INT), Column("b", INT)))], (41, 77)
    rows = {found["t"][0] for found in databases_near({"t": (witness,)}, tables, Random(0), count=300)}
    assert all(row[0] == 41 or row[1] == 77 for row in rows)
    assert {(42, 77), (41, 41), (41, None), (2147483647, 77)} <= rows


@pytest.mark.slow
def test_a_rule_mentions_only_what_it_uses_of_a_shared_helper(pool):
    spark = load(pool, UserCode((NARROW.parents[1] / "rules",))).spark
    sums, joins = (
        set(mentions(spark, f"moreplans.{name}").classes)
        for name in ("WrongConstantOutOfSum", "WrongDisjunctiveJoinToUnion")
    )
    of_helpers = {"AggregateExpression", "GlobalLimit", "Subquery"}
    assert (sums & of_helpers, joins & of_helpers) == ({"AggregateExpression"}, {"GlobalLimit"})
