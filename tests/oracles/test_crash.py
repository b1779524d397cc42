import pytest

from verifier.campaign.batches import Runner
from verifier.campaign.subjects.selection import every_rule
from verifier.ir.case import Case, Column, Table
from verifier.ir.types import DOUBLE
from verifier.oracles.crash import PlanningCrashOracle
from verifier.oracles.economy import Economy
from verifier.smt.prove.prover import Question
from verifier.spark.session import Setup
from verifier.strategies.cases import Example


def test_a_crash_that_the_unoptimized_query_shares_is_found(spark):
    if spark.installation.release != (4, 3):
        pytest.skip("This crash is known only of Spark 4.3.")
    query = "SELECT (SELECT count(*) FROM (SELECT a FROM t WHERE a > q.a INTERSECT SELECT a FROM t)) FROM t q"
    example = Example(Case(query, (Table("t", (Column("a", DOUBLE),)),)), [{"t": ((1.0,),)}])
    [checked] = Runner(spark, every_rule(spark, Setup()), [()], Question(), Economy(share=0)).run([example])
    [found] = [candidate.mismatch for candidate in checked.candidates]
    assert (found.oracle, found.blame) == (PlanningCrashOracle(), "RewriteCorrelatedScalarSubquery")
    assert (found.expected.rows, found.error) == ([(0,)], "INTERNAL_ERROR")
