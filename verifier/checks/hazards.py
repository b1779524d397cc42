"""Functions that must not be called with just any argument."""

from __future__ import annotations

from verifier.ir.trees import Plan

SIDE_EFFECTS = frozenset({"reflect", "java_method", "try_reflect"})
"""They call any static method. Only documented examples are run."""
SIZED = frozenset(
    {"repeat", "space", "lpad", "rpad", "sequence", "array_repeat", "array_insert", "randstr", "format_number"}
    | {"round", "bround", "ceil", "ceiling", "floor", "truncate", "format_string", "printf", "bitmap_construct_agg"}
)
"""An argument sets the size of the result, or of the work."""

_PURE_CLASSES = tuple(
    f"java.lang.{name}" for name in ("Math", "StrictMath", "String", "Integer", "Long", "Double", "Boolean")
)
_PURE_CLASSES += ("java.util.UUID", "java.net.URLDecoder", "java.net.URLEncoder", "java.util.Objects")


def reaches_outside(plan: Plan) -> str | None:
    """Why running the plan could touch more than the scratch tables."""
    if any(node.op == "ScriptTransformation" for node in plan.walk()):
        return "TRANSFORM runs a program"
    for node in plan.nodes():
        if node.op == "CallMethodViaReflection" and node.args[0].value not in _PURE_CLASSES:
            return f"it calls a method of {node.args[0].value}, which may have side effects"
    return None
