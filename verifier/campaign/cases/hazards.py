"""Functions that must not be called with just any argument."""

SIDE_EFFECTS = frozenset({"reflect", "java_method", "try_reflect"})
"""They call any static method. Only documented examples are run."""
SIZED = frozenset(
    {"repeat", "space", "lpad", "rpad", "sequence", "array_repeat", "array_insert", "randstr", "format_number"}
    | {"round", "bround", "ceil", "ceiling", "floor", "truncate", "format_string", "printf", "bitmap_construct_agg"}
)
"""An argument sets the size of the result, or of the work."""
_SIZED_BY_FIRST = frozenset({"space", "sequence", "randstr", "format_string", "printf", "bitmap_construct_agg"})


def may_set_size(function: str, position: int) -> bool:
    return function in SIZED and (position > 0 or function in _SIZED_BY_FIRST)
