"""Nondeterministic expressions that neither raise nor give NULL. Any other is an unknown function of its row."""

import z3

from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, DOUBLE, STRING
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, Count
from verifier.smt.encode.logic import TRUE, all_of, no
from verifier.smt.encode.table import operator


@operator("Rand", [Form("rand(1)", (), DOUBLE, exact=False)], limits="Any value from 0 up to 1.", fields=["hideSeed"])
@operator("Randn", [Form("randn(1)", (), DOUBLE, exact=False)], limits="Any value.", fields=["hideSeed"])
@operator("Uuid", [Form("uuid()", (), STRING, exact=False)], limits="Any value.", fields=["randomSeed"])
@operator(
    "MonotonicallyIncreasingID", [Form("monotonically_increasing_id()", (), BIGINT, exact=False)], limits="Any value."
)
def any_value(call: Call) -> Cell:
    # Every evaluation at one place gets one value. A second evaluation is a fault already.
    key = (call.node.fields["place"], call.row)
    call.uses[key] = Count(TRUE)
    seeds = tuple(arg.serial for arg in call.node.args)
    cell = call.theory.unknown((key, call.node.fields.get("randomSeed"), seeds), [], call.type, nullable=False)
    if call.node.op == "Rand":
        call.theory.require(all_of(no(z3.fpIsNegative(cell.data)), cell.data < 1))
    return cell
