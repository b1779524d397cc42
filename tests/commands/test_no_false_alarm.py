"""Generated queries under every variation. QUERIES and QUERIES_SEED choose how many, and which."""

import os

import pytest

from verifier.campaign.batches import Runner
from verifier.campaign.cases.vocabulary import plans_vocabulary, vocabulary
from verifier.campaign.options import Options
from verifier.ir.case import Case, Column, Table
from verifier.ir.types import INT
from verifier.oracles.budget import JobBudget
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.subject import Scope, Subject
from verifier.spark.executor import EVERY_RULE, Executor
from verifier.spark.session import Setup
from verifier.strategies import general, pipelines
from verifier.strategies.cases import examples
from verifier.strategies.sampling import sample

COUNT, SEED = int(os.environ.get("QUERIES", 100)), int(os.environ.get("QUERIES_SEED", 0))
# Each was seen to be a bug of Spark's: a NaN or a zero of the other sign is pruned away.
SPARKS_BUGS = {"scan-pushdown", "InMemoryTableScanExec"}


@pytest.mark.thorough
@pytest.mark.parametrize(("shape", "words"), [(pipelines.pipeline, plans_vocabulary), (general.queries, vocabulary)])
def test_real_jobs_and_identities_raise_no_false_alarm(spark, shape, words):
    options, subject = Options(), Subject("jobs", (), Setup(), scope=Scope.OPTIMIZER, budget=JobBudget(4, seed=SEED))
    found = sample(examples(shape, words(spark, Setup())), seed=SEED, count=COUNT // 2)
    triage, jobs, doubts = options.triage_queue(spark), 0, []
    for turn, mode in enumerate(options.modes):
        for checked in Runner(spark, subject, [mode], options.question).run(found[turn::2]):
            jobs += sum(trial.jobs.count for trial in checked.record.trials)
            doubts += checked.record.doubts
            for candidate in checked.candidates:
                if (
                    candidate.mismatch.oracle.name in ("physical", "identity")
                    and not candidate.mismatch.order_dependent
                ):
                    resolution = triage.resolver.resolve(candidate)
                    finding = resolution.finding
                    print(
                        resolution.doubt or (finding.blame, finding.sql, str(finding.expected), str(finding.actual)),
                        flush=True,
                    )
                    if finding is None or finding.blame not in SPARKS_BUGS:
                        doubts.append(resolution.doubt or finding.sql)
    print(f"{len(found)} queries, {jobs} real jobs")
    assert (doubts, jobs > len(found)) == ([], True)


def test_a_join_that_reads_one_side_twice_is_no_rule_s_extra_evaluation(spark):
    side, tables = "(SELECT a FROM t WHERE rand(1) >= -a)", (Table("t", (Column("a", INT),)),)
    case = Case(f"SELECT * FROM {side} x FULL JOIN {side} y ON x.a = y.a AND false", tables)
    with Executor(spark, case, [{"t": ((1,),)}], Setup()) as executor:
        steps = executor.optimized(Setup(), EVERY_RULE).value.steps
        assert {Comparator(executor).step_differs(step, 0) for step in steps} == {None}
