"""The ways in which a request to Spark can fail."""

from __future__ import annotations

from verifier.errors import VerifierError
from verifier.spark.jvm import Json
from verifier.spark.outcomes import Failure


class RequestError(VerifierError):
    def __init__(self, failure: Failure, trace: str, rule: str | None = None) -> None:
        """`rule` is the extension's analysis rule that threw, if one did."""
        super().__init__(failure.message.strip())
        self.failure, self.trace, self.rule = failure, trace, rule

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.failure, self.trace, self.rule)


class RejectedError(RequestError):
    """Spark refused a request: the SQL does not parse or analyze, or a setting or class is wrong."""


class RefusedError(RejectedError):
    """The bridge's guard will not run it, since it could reach beyond the scratch tables."""


class StatementError(RejectedError):
    """One of the statements that make a real job's tables failed."""


class AnalyzerCrashError(RejectedError):
    """Analysis ended in an internal error, which is no verdict on the SQL."""


class BridgeError(RequestError):
    """Spark accepted the query, and the bridge then failed on it."""

    def __str__(self) -> str:
        return f"The verifier's bridge to Spark threw {self.failure.name}: {self.failure.message.strip()}"


def read_error(json: Json) -> RequestError:
    failure = Failure.read(json)
    by_stage = {
        "sql": RejectedError,
        "analyzer": AnalyzerCrashError,
        "bridge": BridgeError,
        "statement": StatementError,
    }
    error = RefusedError if failure.name == "REFUSED" else by_stage[json["stage"]]
    return error(failure, json["trace"], json["rule"])
