"""An AFTER that Spark does not analyze, where it does analyze BEFORE."""

from __future__ import annotations

from verifier.commands.proof_result import Counterexample, ProofResult
from verifier.commands.prove.runs import SETUP
from verifier.commands.prove.sides import BEFORE, naming
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.ir.case import Case
from verifier.ir.verdict import Verdict
from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind
from verifier.spark.executor import Executor
from verifier.spark.session import Spark


def answer_on_no_rows(spark: Spark, before: Case) -> Answer:
    with naming(BEFORE), Executor(spark, before, [{}], SETUP) as executor:
        executor.analyze()
        return Answer.of(executor.outcome(executor.unoptimized, 0))


def rejected(before: Case, answer: Answer, error: DoesNotAnalyzeError, mode: str) -> ProofResult:
    """`answer` is that of BEFORE on no rows."""
    if answer.error:
        return ProofResult("", Verdict.UNKNOWN, reason=f"AFTER does not analyze, and BEFORE raises {answer.error}")
    message = error.reason.splitlines()[0]
    counterexample = Counterexample(
        kind=Kind.NEW_ERROR,
        ansi=mode == "on",
        tables={table.name: () for table in before.tables},
        before=answer,
        after=Answer(error=error.error_class, message=message),
        before_values=(),
        after_values=(),
        sql=before.text({}) + (f"{error.query};\n" if error.query else ""),
    )
    note = f"With ANSI {mode}, AFTER does not analyze. {message}"
    return ProofResult("", Verdict.REFUTED, counterexample=counterexample, notes=(note,))
