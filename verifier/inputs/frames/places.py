"""The user's own file and line, for a message about their code."""

from __future__ import annotations

import inspect
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

import py4j
import pyspark

_PLUMBING = (Path(pyspark.__file__).parent, Path(py4j.__file__).parent, Path(__file__).parents[2])
_LIBRARIES = tuple(Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib"))


def place_of_call() -> str:
    """Of the call that is under way, within the code being checked."""
    stack = traceback.extract_stack()
    start = max((i for i, frame in enumerate(stack) if Path(frame.filename).name == "building.py"), default=0)
    return _innermost(stack[start:])


def place_of_error(error: BaseException) -> str:
    return _innermost(traceback.extract_tb(error.__traceback__))


def place_of_definition(code: object) -> str:
    function = inspect.unwrap(getattr(code, "func", code)) if callable(code) else None
    compiled = getattr(function, "__code__", None)
    return _place(compiled.co_filename, compiled.co_firstlineno) if compiled else ""


def _innermost(stack: Iterable[traceback.FrameSummary]) -> str:
    """An installed package counts only if the user's code is one."""
    callers = [frame for frame in stack if not any(map(Path(frame.filename).is_relative_to, _PLUMBING))]
    own = [frame for frame in callers if not any(map(Path(frame.filename).is_relative_to, _LIBRARIES))]
    return next((_place(frame.filename, frame.lineno) for frame in reversed(own or callers)), "")


def _place(filename: str, line: int | None) -> str:
    path = Path(filename)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}, line {line}: "
