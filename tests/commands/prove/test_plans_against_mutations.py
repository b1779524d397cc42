"""The prover against itself: no plan passes for a mutation of itself that Spark answers otherwise."""

import os
from collections import Counter
from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import strategies as st

from tests.near_plans import near_plans
from verifier.campaign.cases.rows import rows_for
from verifier.campaign.options import MODES
from verifier.commands.prove.doubts import doubts
from verifier.commands.prove.runs import PairRuns
from verifier.commands.prove.search import proposals
from verifier.commands.prove.task import Task
from verifier.errors import VerifierError
from verifier.ir import types
from verifier.ir.case import BOUND, Case
from verifier.ir.trees import deep_recursion
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.operators import FORMS
from verifier.smt.prove.prover import Question, prove
from verifier.smt.prove.solver import Effort
from verifier.strategies import general
from verifier.strategies.choices import DrawnChoices
from verifier.strategies.databases import large_databases
from verifier.strategies.sampling import sample
from verifier.strategies.tables import tables_of
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

LARGER_THAN_THE_BOUND = (4, 4, 5, 5, 6, 7, 8, 12)


def verdict_and_differences(spark, before, after, seed, bound):
    """The prover alone decides. No search on Spark comes first, or a wrong proof would never be attempted."""
    with PairRuns(spark, Task(before, after)) as runs:

        def differences(databases):
            return {kind: found for kind, found in runs.differences(databases).items() if kind != "lost-error"}

        question = Question(Effort(seconds=2), bound=bound, same_answers=True, refuted=lambda w: bool(differences(w)))
        proof = prove(*runs.trees, question)
        if proof.verdict == "unknown" or next(doubts(runs, proof, question), None):
            return "unknown", {}
        large = large_databases(before.tables, seed=seed, sizes=LARGER_THAN_THE_BOUND)
        small = rows_for(before.tables, runs.trees, seed=seed, count=30)
        solved = [
            database
            for batch in islice(proposals(runs.trees, Constraints(), question.effort, seed), 2)
            for database in batch
        ]
        return proof.verdict, differences([*proof.witnesses, *solved, *small]) | differences(large)


@pytest.mark.slow
def test_no_plan_passes_for_a_mutation_that_differs_on_spark(spark):
    """PLANS=2000 makes it a campaign, and PLANS_BOUND=0 one of the proofs for any size alone."""
    count, seed = int(os.environ.get("PLANS", "60")), os.environ.get("PLANS_SEED", "0")
    bound = int(os.environ.get("PLANS_BOUND", BOUND))
    forms = [form for form in FORMS if form.exact and form.since <= spark.installation.release]
    words = Vocabulary(
        forms, (types.INT, types.INT, types.INT, types.STRING), weights=dict.fromkeys(general.PLAN_NODES, 2)
    )
    pairs = st.composite(lambda draw: near_plans(Writer(DrawnChoices(draw), words)))()
    verdicts, wrong = Counter(), []
    for i, (old, new, trees) in enumerate(sample(pairs, seed=seed, count=2 * count)):
        before = Case(old, tables_of(*trees), MODES["both"][i % 2])
        if old == new or verdicts.total() == count:
            continue
        try:
            with deep_recursion():
                verdict, found = verdict_and_differences(spark, before, replace(before, query=new), i, bound)
        except VerifierError:
            continue  # Spark does not take one of the two.
        verdicts[verdict] += 1
        wrong += [f"{verdict}, yet {kind}:\n{before.text(d.database)}{new}" for kind, d in found.items()]
    print(dict(verdicts))
    assert not wrong, "\n\n".join(wrong)
    assert verdicts.total() == count
    assert verdicts["proved"] and verdicts["proved"] + verdicts["bounded"] >= count / 10
