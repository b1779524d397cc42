"""Reading the nodes of a statement's parsed plan, so that no field is ignored in silence."""

from __future__ import annotations

from typing import Any

from verifier.inputs.parsing.names import Name
from verifier.inputs.parsing.statements import Mode, NotUnderstoodError
from verifier.spark.results import ParsedNode


class Fields:
    """A node's fields. One that has a value and was never taken stops the statement."""

    def __init__(self, node: ParsedNode, *harmless: str) -> None:
        self.kind = node.kind
        self._left = {name: value for name, value in node.fields.items() if name not in harmless}

    def take(self, *names: str) -> Any:
        """A field goes by different names in different releases."""
        found = [self._left.pop(name) for name in names if name in self._left]
        return next((value for value in found if value is not None), None)

    def __enter__(self) -> Fields:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if kind is None and (unread := next((name for name, value in self._left.items() if value), None)):
            raise NotUnderstoodError(f"this clause is not understood: {unread}, in Spark's {self.kind}")


def name_in(node: ParsedNode | str | list[str]) -> Name:
    if not isinstance(node, ParsedNode):
        return (node,) if isinstance(node, str) else tuple(node)
    if node.kind in ("TableIdentifier", "FunctionIdentifier"):
        return tuple(filter(None, map(node.fields.get, ("catalog", "database", "table", "funcName"))))
    parts = next(filter(None, map(node.fields.get, ("nameParts", "multipartIdentifier", "name", "value"))), None)
    if parts is None:
        raise NotUnderstoodError("it names a table through IDENTIFIER()")
    return name_in(parts)


def mode_of(fields: Fields) -> Mode:
    if fields.take("replace", "orCreate") or fields.kind.startswith("Replace"):
        return Mode.REPLACE
    return Mode.IF_ABSENT if fields.take("ignoreIfExists", "allowExisting", "ifNotExists") else Mode.CREATE
