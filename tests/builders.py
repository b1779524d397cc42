"""Findings and signatures for tests that need no Spark."""

from dataclasses import replace

from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind, Visibility
from verifier.triage.cause import finding_id, first_scheme_id
from verifier.triage.finding import Finding, Status
from verifier.triage.signature import Signature

ONE, TWO = (Answer(((value,),), types=("INT",), names=("total",)) for value in "12")
RAISES = Answer(error="DIVIDE_BY_ZERO", message="Division by zero.")


def finding(cause="arithmetic", kind=Kind.WRONG_RESULT, blame="Reorder", **fields):
    query = f"SELECT '{cause}', '{kind}'"
    actual = RAISES if kind is Kind.NEW_ERROR else TWO
    plain = Finding(finding_id(kind, blame, cause), kind, Status.NEW, blame, cause, query, query, (query,), ONE, actual)
    return replace(plain, **{"first_scheme_id": first_scheme_id(kind, blame, cause), **fields})


def signature(*changes, query="q", **fields):
    return replace(
        Signature(Status.NEW, Kind.WRONG_RESULT, "Reorder", False, changes, Visibility.ROWS, query), **fields
    )
