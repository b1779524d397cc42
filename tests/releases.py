"""What differs between the releases of Spark that the tests run on."""

_RENAMED = ({"TimeAdd", "TimestampAddInterval"},)


def names_of(op):
    """All that this Catalyst class has had."""
    return next((names for names in _RENAMED if op in names), {op})
