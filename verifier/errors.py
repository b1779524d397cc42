"""Errors that users can act on."""

import traceback


class VerifierError(Exception):
    """Bad input or a broken environment. The message names the cause and, where there is one, the remedy."""


class LineError(VerifierError):
    """In a text whose name the caller knows."""

    def __init__(self, line: int, reason: object) -> None:
        super().__init__(f"line {line}: {reason}")
        self.line, self.reason = line, str(reason)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.line, self.reason)


def crash_message(error: BaseException) -> str:
    return f"The verifier crashed. Please report this:\n{''.join(traceback.format_exception(error, limit=-12))}"
