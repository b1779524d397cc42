"""The prover for any size by itself, with no search on Spark in front of it. The pairs are model-labelled."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from verifier.campaign.options import MODES
from verifier.commands.prove.runs import PairRuns
from verifier.commands.prove.task import Task
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Script
from verifier.ir.trees import deep_recursion
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.any_size import orders
from verifier.smt.prove.any_size.reasoning import QUICK, THOROUGH
from verifier.smt.prove.any_size.rewrite import proved
from verifier.smt.prove.prover import Question, prove
from verifier.smt.prove.solver import Effort
from verifier.spark.executor import Executor
from verifier.spark.session import Setup

CASES = Path(__file__).parents[1] / "cases" / "any-size"


def pairs(name, *marks):
    found = map(json.loads, (CASES / f"{name}.jsonl").read_text().splitlines())
    return [pytest.param(pair, id=pair["id"], marks=marks) for pair in found]


@pytest.fixture(scope="module")
def catalog(spark):
    return read_schema(spark, Setup(), str(CASES / "schema.sql"), {})


def runs_of(spark, catalog, pair):
    [mode] = MODES["on" if pair.get("ansi", True) else "off"]
    old, new = (
        next(iter(Script(spark, Setup(), catalog.copy()).read(pair[side]))).case for side in ("before", "after")
    )
    tables = tuple(dict.fromkeys((*old.tables, *new.tables)))
    return PairRuns(spark, Task(*(replace(case.beneath(mode), tables=tables) for case in (old, new))))


def is_proved(runs, seconds):
    constraints, effort = Constraints(runs.task.before.tables), Effort(steps=0, seconds=seconds).for_one_question()
    try:
        return any(proved(*runs.trees, constraints, effort, way, keep_errors=False) for way in (QUICK, THOROUGH))
    except NotModelledError:
        return False


@pytest.mark.parametrize("pair", pairs("right"))
def test_right_pair_is_proved_and_the_bounded_prover_has_no_objection(spark, catalog, pair):
    with deep_recursion(), runs_of(spark, catalog, pair) as runs:
        proof = prove(
            *runs.trees, Question(Effort(steps=0, seconds=60), constraints=Constraints(runs.task.before.tables))
        )
        assert proof.verdict == "proved", proof.reason
        assert not runs.differences(proof.witnesses)


@pytest.mark.parametrize("pair", [*pairs("wrong"), *pairs("more-wrong", pytest.mark.thorough)])
def test_wrong_pair_is_not_proved(spark, catalog, pair):
    """A wrong proof comes at once. It is the search for one that takes long."""
    with deep_recursion(), runs_of(spark, catalog, pair) as runs:
        assert not is_proved(runs, seconds=2)


def test_each_step_on_many_outer_joins_is_proved(spark, catalog):
    joins = " ".join(f"LEFT JOIN u u{i} ON t.a = u{i}.a" for i in range(12))
    [query] = Script(spark, Setup(), catalog.copy()).read(
        f"SELECT {', '.join(f'u{i}.c' for i in range(12))} FROM t {joins}"
    )
    with deep_recursion(), Executor(spark, query.case, [], Setup()) as executor:
        steps = executor.optimized(Setup(), ["*"], trees=True).value.steps
        assert steps
        assert {prove(step.before, step.after, Question(Effort(seconds=60))).verdict for step in steps} == {"proved"}


def test_a_limit_of_sorted_rows_may_keep_no_column(spark, catalog):
    [query] = Script(spark, Setup(), catalog.copy()).read("SELECT count(*) FROM (SELECT a FROM t ORDER BY b LIMIT 2)")
    with deep_recursion(), Executor(spark, query.case, [], Setup()) as executor:
        plans = [step.after for step in executor.optimized(Setup(), ["*"], trees=True).value.steps]
        limit = next(
            n for plan in plans for n in plan.walk() if n.op == "GlobalLimit" and n.is_ordered and not n.output
        )
        assert [key.fields["name"] for key in orders.cut(limit).plan.output] == [orders.keyed(limit).keys[0].id]
