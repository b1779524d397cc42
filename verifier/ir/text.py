"""Trees as SQL-like text for people. Spark's internal nodes have no SQL, so it is not for running."""

from __future__ import annotations

from verifier.ir.trees import Expr, Plan
from verifier.ir.values import to_cell

_INFIX = {
    "And": "AND", "Or": "OR", "EqualTo": "=", "EqualNullSafe": "<=>", "LessThan": "<", "LessThanOrEqual": "<=",
    "GreaterThan": ">", "GreaterThanOrEqual": ">=", "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/",
    "IntegralDivide": "DIV", "Remainder": "%", "BitwiseAnd": "&", "BitwiseOr": "|", "BitwiseXor": "^", "Like": "LIKE",
}  # fmt: skip
_TEMPLATES = {
    "Not": "NOT {0}", "IsNull": "{0} IS NULL", "IsNotNull": "{0} IS NOT NULL", "UnaryMinus": "-{0}",
    "GetArrayItem": "{0}[{1}]", "GetMapValue": "{0}[{1}]",
}  # fmt: skip
_LETS = ("Let", "verifier.rules.LazyWith")
_REFS = ("LetRef", "verifier.rules.LazyRef")
_LEAVES = ("Slot", "LocalRelation")


def expression_text(e: Expr) -> str:
    if e.op == "Literal":
        return to_cell(e.value, e.type)
    if e.is_column or e.op == "NamedLambdaVariable":
        return e.fields["name"]
    if e.op in _REFS:
        return "ref"
    if e.op in _INFIX and e.fields.get("mode") != "TRY":
        return f" {_INFIX[e.op]} ".join(map(_operand, e.split(e.op) if e.op in ("And", "Or") else e.args))
    if e.op in _TEMPLATES:
        return _TEMPLATES[e.op].format(*map(_operand, e.args))
    if e.op in ("In", "InSet"):
        return f"{_operand(e.args[0])} {e.op.upper()} ({', '.join(map(expression_text, e.args[1:]))})"
    if e.op == "GetStructField":
        return f"{_operand(e.args[0])}.{e.args[0].type.labels[int(e.fields['ordinal'])]}"
    return _call(e, [expression_text(arg) for arg in e.args])


def _call(e: Expr, args: list[str]) -> str:
    attempt = "try_" if e.fields.get("mode") == "TRY" else ""
    if e.op in ("Alias", "AggregateExpression") and len(args) == 1:
        name = e.fields.get("name", "")
        return f"{args[0]} AS {name}" if name.isidentifier() else args[0]
    if e.op == "Cast":
        return f"{attempt.upper()}CAST({args[0]} AS {e.type.sql})"
    if e.op == "CaseWhen":
        branches = "".join(f" WHEN {test} THEN {value}" for test, value in zip(args[::2], args[1::2], strict=False))
        return f"CASE{branches}{f' ELSE {args[-1]}' if len(args) % 2 else ''} END"
    if e.op in _LETS:
        return f"{'with' if e.op == 'Let' else 'lazy_with'}(ref := {args[0]}, {args[1]})"
    name = e.op.lower() if e.op in _INFIX else e.fields.get("functionName") or e.name or e.op
    return f"{attempt}{name}({', '.join(args)})"


def _operand(e: Expr) -> str:
    bare = e.op not in _INFIX and e.op not in ("Not", "IsNull", "IsNotNull", "In", "InSet", "UnaryMinus")
    return expression_text(e) if bare or e.fields.get("mode") == "TRY" else f"({expression_text(e)})"


def plan_text(plan: Plan, indent: str = "") -> str:
    if plan.op in ("SubqueryAlias", "View"):
        return plan_text(plan.children[0], indent)
    if plan.op in _LEAVES:
        name = plan.fields.get("table") or f"Values, {len(plan.rows)} rows"
        return f"{indent}{name} ({', '.join(map(expression_text, plan.output))})"
    parts = "; ".join(", ".join(map(expression_text, part)) for part in plan.parts.values())
    head = " ".join(filter(None, [plan.op, plan.fields.get("joinType", "").split("[")[0], parts]))
    subqueries = [p for root in plan.expressions for node in root.walk() for p in node.plans]
    lines = [indent + head]
    lines += [f"{indent}  subquery:\n{plan_text(subquery, indent + '    ')}" for subquery in subqueries]
    lines += [plan_text(child, indent + "  ") for child in plan.children]
    return "\n".join(lines)
