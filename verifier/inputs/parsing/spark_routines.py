"""The statements that make and drop functions and variables, from Spark's parsed plan."""

from __future__ import annotations

from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, name_of
from verifier.inputs.parsing.parsed import Fields, mode_of, name_in
from verifier.inputs.parsing.statements import NotUnderstoodError, Statement
from verifier.inputs.parsing.syntax import Syntax
from verifier.spark.results import ParsedNode, Span

_OF_A_PARAMETER = ("defaultExpression", "commentSpec")


def _function_name(plan: ParsedNode) -> Name:
    return name_in(next(filter(None, map(plan.fields.get, ("name", "child", "identifier")))))


def create_function(plan: ParsedNode, syntax: Syntax) -> Statement:
    """Only one whose body is SQL is ever called."""
    name = _function_name(plan)
    if not (plan.fields.get("exprText") or plan.fields.get("queryText")):
        return st.CreateFunction(name[-1])
    try:
        return _sql_function(name, plan, syntax)
    except NotUnderstoodError:
        return st.CreateFunction(name[-1])


def _sql_function(name: Name, plan: ParsedNode, syntax: Syntax) -> Statement:
    with Fields(plan, "name", "child", "comment", "inputParamText") as fields:
        if (language := fields.take("language")) and language.kind != "LanguageSQL":
            raise NotUnderstoodError("its language is not SQL")
        expression, query = fields.take("exprText"), fields.take("queryText")
        is_table, returns = fields.take("isTableFunc"), fields.take("returnTypeText")
        if is_table:
            returns = "TABLE" if returns.upper() in ("", "TABLE") else f"TABLE ({returns})"
        traits = (
            {True: "DETERMINISTIC", False: "NOT DETERMINISTIC"}.get(fields.take("isDeterministic")),
            {True: "CONTAINS SQL", False: "READS SQL DATA"}.get(fields.take("containsSQL")),
        )
        listed = syntax.first("colDefinitionList")
        return st.CreateSqlFunction(
            name[-1],
            name,
            tuple(_parameter(syntax, child) for child in (listed.children if listed else ()) if child.rule),
            " ".join(filter(None, (returns and f"RETURNS {returns}", *traits))),
            query or f"SELECT {expression}",
            is_table=is_table,
            temporary=bool(fields.take("isTemp")),
            mode=mode_of(fields),
        )


def _parameter(syntax: Syntax, definition: Span) -> st.Parameter:
    name, type, *options = definition.children
    if syntax.first("query", within=definition) or any(o.children[0].rule not in _OF_A_PARAMETER for o in options):
        raise NotUnderstoodError(f"{syntax.text(definition)} is not understood")
    default = syntax.first("defaultExpression", within=definition)
    value = syntax.text(default.children[-1]) if default else None
    return st.Parameter(name_of(syntax.text(name))[0], syntax.text(type), value)


def drop_function(plan: ParsedNode, syntax: Syntax) -> Statement:
    return st.DropFunction(_function_name(plan), plan.fields["ifExists"], bool(plan.fields.get("isTemp")))


def declare_variables(plan: ParsedNode, syntax: Syntax) -> Statement:
    with Fields(plan, "defaultExpr") as fields:
        named, replaces = fields.take("names", "name"), fields.take("replace")
    parts = {child.rule: child for child in syntax.all("CreateVariable")[0].children}
    type, default = parts.get("dataType"), parts.get("variableDefaultExpression")
    return st.DeclareVariables(
        tuple(map(name_in, named if isinstance(named, list) else [named])),
        syntax.text(type) if type else None,
        syntax.text(default.children[-1]) if default else "NULL",
        replaces=replaces,
    )


def drop_variable(plan: ParsedNode, syntax: Syntax) -> Statement:
    return st.DropVariable(name_in(plan.fields["name"]), plan.fields["ifExists"])
