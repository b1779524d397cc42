"""One module for each family of operators. Importing this package fills the table."""

from verifier.ir.forms import Form
from verifier.smt.encode.operators import (
    arithmetic,
    bits,
    boolean,
    casts,
    comparison,
    conditional,
    dates,
    decimals,
    floats,
    nested,
    strings,
)
from verifier.smt.encode.operators import nondeterministic as nondeterministic
from verifier.smt.encode.table import OPERATORS

FAMILIES = (
    boolean,
    comparison,
    conditional,
    arithmetic,
    bits,
    floats,
    decimals,
    casts,
    dates,
    strings,
    nested,
    nondeterministic,
)
FORMS: tuple[Form, ...] = tuple(form for entry in OPERATORS.values() for form in entry.forms)
