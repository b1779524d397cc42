"""UPDATE, DELETE and MERGE, from Spark's parse tree."""

from __future__ import annotations

from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import folded, name_of
from verifier.inputs.parsing.parsed import name_in
from verifier.inputs.parsing.statements import Branch, NotUnderstoodError
from verifier.inputs.parsing.syntax import Syntax
from verifier.spark.results import ParsedNode, Span

_NAMES = ("identifierReference", "multipartIdentifier")
_BRANCHES = {
    "matchedClause": Branch.MATCHED,
    "notMatchedClause": Branch.NOT_MATCHED,
    "notMatchedBySourceClause": Branch.NOT_MATCHED_BY_SOURCE,
}
_KNOWN = (*_NAMES, *_BRANCHES, "tableAlias", "query", "booleanExpression", "setClause", "whereClause")


def change_rows(plan: ParsedNode, syntax: Syntax) -> st.Statement:
    statement = syntax.all("dmlStatementNoWith")[0]
    verb = syntax.text(statement.children[0]).upper()
    try:
        return _change(verb, plan, syntax, statement)
    except NotUnderstoodError as error:
        return st.Other(f"{verb} with {error}", has_query=True, keeps_definitions=True)


def _change(verb: str, plan: ParsedNode, syntax: Syntax, statement: Span) -> st.ChangeRows:
    parts = [child for child in statement.children if child.rule]
    if unknown := next((part for part in parts if part.rule not in _KNOWN), None):
        raise NotUnderstoodError(syntax.text(unknown))
    if any(syntax.text(part.children[0]).upper() == "IDENTIFIER" for part in parts if part.rule in _NAMES):
        raise NotUnderstoodError("a name in IDENTIFIER()")
    name, ctes = name_in(plan.fields.get("targetTable") or plan.fields["table"]), syntax.sql[: statement.start]
    hidden = [name_of(syntax.text(cte.children[0])) for cte in syntax.all("namedQuery") if cte.end <= statement.start]
    if folded(name) in map(folded, hidden):
        raise NotUnderstoodError("a CTE that has the name of its table")
    target, own = _relation(syntax, parts), {part.rule: part for part in parts}
    if verb != "MERGE":
        condition = syntax.text(own["whereClause"].children[-1]) if "whereClause" in own else None
        assignments = _assignments(syntax, own["setClause"].children[-1]) if verb == "UPDATE" else ()
        action = st.Action(Branch.NOT_MATCHED_BY_SOURCE, verb, condition, assignments)
        return st.ChangeRows(verb, name=name, ctes=ctes, target=target, actions=(action,))
    return st.ChangeRows(
        verb,
        name=name,
        ctes=ctes,
        target=target,
        source=_relation(syntax, parts[1 + (parts[1].rule == "tableAlias") :]),
        on=syntax.text(own["booleanExpression"]),
        actions=tuple(_action(syntax, part) for part in parts if part.rule in _BRANCHES),
        evolves=bool(plan.fields.get("withSchemaEvolution")),
    )


def _relation(syntax: Syntax, parts: list[Span]) -> st.Aliased:
    """The first of these, with the alias that follows it."""
    sql = syntax.text(parts[0]) if parts[0].rule in _NAMES else f"({syntax.text(parts[0])})"
    if parts[1:] and parts[1].rule == "tableAlias":
        alias = syntax.text(next(child for child in parts[1].children if child.rule))
    elif parts[0].rule in _NAMES:
        return st.Aliased(sql, sql)
    else:
        alias = "merge_source"
    return st.Aliased(f"{sql} AS {alias}", alias)


def _action(syntax: Syntax, clause: Span) -> st.Action:
    condition = next((syntax.text(child) for child in clause.children if child.rule == "booleanExpression"), None)
    action, branch = clause.children[-1], _BRANCHES[clause.rule]
    verb, parts = syntax.text(action.children[0]).upper(), [child for child in action.children if child.rule]
    rules = {part.rule for part in parts}
    if not parts:
        return st.Action(branch, verb, condition, None if verb != "DELETE" else ())
    if rules == {"assignmentList"}:
        return st.Action(branch, verb, condition, _assignments(syntax, parts[0]))
    if rules != {"multipartIdentifierList", "expression"}:
        raise NotUnderstoodError(syntax.text(action))
    names = [name_of(syntax.text(child)) for child in parts[0].children if child.rule]
    return st.Action(branch, verb, condition, tuple(zip(names, map(syntax.text, parts[1:]), strict=True)))


def _assignments(syntax: Syntax, listed: Span) -> st.Assignments:
    parts = (child.children for child in listed.children if child.rule)
    return tuple((name_of(syntax.text(part[0])), syntax.text(part[-1])) for part in parts)


def set_variables(plan: ParsedNode, syntax: Syntax) -> st.Statement:
    names = tuple(map(name_in, plan.fields["targetVariables"]))
    if listed := syntax.first("assignmentList"):
        return st.SetVariables(names, tuple(value for _, value in _assignments(syntax, listed)))
    return st.SetVariables(names, query=syntax.last_query)
