"""A case on which Spark died or hung twice."""

from __future__ import annotations

from strategies.queries import Example
from verifier.checks.cause import finding_id
from verifier.checks.chunks import key_of
from verifier.checks.compare import answer
from verifier.checks.faults import Fault
from verifier.checks.findings import replayable
from verifier.checks.lab import Lab, generated
from verifier.checks.ledger import Followed, Lead
from verifier.checks.options import Options
from verifier.checks.subject import Subject
from verifier.report.model import Answer, Finding
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import short_name
from verifier.spark.session import Spark

CRASH = "Spark hangs or dies"


def crash_lead(subject: Subject, example: Example) -> Lead:
    key = key_of(example.case)
    return Lead("new", "new-error", short_name(subject.name), False, (CRASH,), 0, key, place=key)


def crash_followed(spark: Spark, options: Options, subject: Subject, example: Example, how: str) -> Followed:
    if finding := _finding(spark, subject, example, how):
        return Followed(replayable(finding, spark, options))
    return Followed(warning=f"{how}, twice, whether or not a rule was on. This case was left out: {example.case.query}")


def _finding(spark: Spark, subject: Subject, example: Example, how: str) -> Finding | None:
    """A finding, if the case gets through with the rule off. It is not minimized: each try would cost a JVM."""
    if subject.off is None:
        return None
    try:
        with Lab(spark, example.case, example.databases, subject.off) as lab:
            lab.run(generated(lab.optimized(subject.off).value.handle))
            expected = answer(lab.outcome(lab.written, 0))
    except SparkDiedError:
        return None
    case = example.case.with_settings(subject.on.settings)
    fault = Fault("new-error", short_name(subject.name), subject.on)
    return Finding(
        id=finding_id(fault, CRASH),
        kind=fault.kind,
        status="new",
        blame=fault.blame,
        cause=CRASH,
        query=case.query,
        sql=case.text(example.databases[0]),
        statements=tuple(case.statements(example.databases[0])),
        expected=expected,
        actual=Answer(error="SPARK_DIED", message=how),
        rule=subject.name,
        extensions=subject.on.extensions,
        injected=subject.on.rules,
        minimal=False,
    )
