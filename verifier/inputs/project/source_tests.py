"""dbt's tests on sources, as constraints. A proof relies only on one that a single bad row would fail."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from verifier.inputs.parsing.names import Name, dotted, unquoted
from verifier.inputs.parsing.tables import Check, ForeignKey, Key
from verifier.inputs.project.manifest import Manifest, Node
from verifier.inputs.project.model import SourceTest
from verifier.ir.types import quoted
from verifier.ir.values import string_literal

_STRICT = {"severity": "error", "error_if": "!=0", "fail_calc": "count(*)", "enabled": "true"}
_PLAIN_VALUE = re.compile(r"(?i)-?\d+(\.\d+)?|true|false")


def source_tests(manifest: Manifest) -> dict[Name, list[SourceTest]]:
    found: defaultdict[Name, list[SourceTest]] = defaultdict(list)
    for id, node in manifest.of_type("test").items():
        sources = {parent: manifest.nodes[parent] for parent in manifest.parents(id)}
        arguments, config = (node.get("test_metadata") or {}).get("kwargs") or {}, node.get("config") or {}
        subject = _source_in(str(arguments.get("model")), sources)
        if subject is None or config.get("where") is not None or config.get("limit") is not None:
            continue
        target = _source_in(str(arguments.get("to")), sources)
        if test := _test(node, manifest.table(subject), manifest.table(target) if target else ()):
            found[manifest.table(subject)].append(test if _is_strict(config) else _only_for_witnesses(test))
    return found


def _source_in(call: str, nodes: dict[str, Node]) -> str | None:
    """The id of the source that a call such as `source('raw', 'orders')` names."""
    match = re.search(r"""\bsource\(\s*['"](.+?)['"]\s*,\s*['"](.+?)['"]\s*\)""", call)
    named = (id for id, node in nodes.items() if match and (node.get("source_name"), node["name"]) == match.groups())
    return next(named, None)


def _is_strict(config: Node) -> bool:
    return all(str(config.get(key, usual)).lower().replace(" ", "") == usual for key, usual in _STRICT.items())


def _only_for_witnesses(test: SourceTest) -> SourceTest:
    name = test.not_null or ""
    constraint = test.constraint or Check(columns=(name,), text=test.text, condition=f"{quoted(name)} IS NOT NULL")
    return SourceTest(test.text, replace(constraint, assumed=False))


def _test(node: Node, table: Name, target: Name) -> SourceTest | None:
    """A project may define a test of its own under one of dbt's names, so the macro decides."""
    arguments, macros = node["test_metadata"]["kwargs"], node.get("depends_on", {}).get("macros") or ()
    if "macro.dbt_utils.test_unique_combination_of_columns" in macros:
        return _key(table, _columns(arguments.get("combination_of_columns") or ()))
    if not (columns := _columns([arguments.get("column_name")])):
        return None
    subject = f"{dotted(table)}.{columns[0]}"
    if "macro.dbt.test_unique" in macros:
        return _key(table, columns)
    if "macro.dbt.test_not_null" in macros:
        return SourceTest(f"{subject} is never NULL", not_null=columns[0])
    if "macro.dbt.test_accepted_values" in macros and (values := _values(arguments)):
        text = f"{subject} is one of {values}"
        return SourceTest(text, Check(columns=columns, text=text, condition=f"{quoted(columns[0])} IN ({values})"))
    if "macro.dbt.test_relationships" in macros and target and (fields := _columns([arguments.get("field")])):
        text = f"{subject} refers to {dotted(target)}.{fields[0]}"
        return SourceTest(text, ForeignKey(columns=columns, text=text, table=target, targets=fields))
    return None


def _key(table: Name, columns: tuple[str, ...]) -> SourceTest | None:
    named = f".{columns[0]}" if len(columns) == 1 else f" ({', '.join(columns)})"
    text = f"{dotted(table)}{named} is unique"
    return SourceTest(text, Key(columns=columns, text=text)) if columns else None


def _columns(given: Sequence[object]) -> tuple[str, ...]:
    """None, if one is an expression."""
    names = [unquoted(text).lower() for text in given if isinstance(text, str) and re.fullmatch(r"\w+|`[^`]+`", text)]
    return tuple(names) if len(names) == len(given) else ()


def _values(arguments: Node) -> str | None:
    """dbt pastes each into its SQL, so one with a quote, a backslash or Jinja may mean something else there."""
    values = arguments.get("values")
    if not isinstance(values, list):
        return None
    texts = list(map(str, values))
    if not arguments.get("quote", True):
        return ", ".join(texts) if all(map(_PLAIN_VALUE.fullmatch, texts)) else None
    return None if any(re.search(r"['\\{]", text) for text in texts) else ", ".join(map(string_literal, texts))
