"""Arithmetic on dates."""

from verifier.ir.forms import Form
from verifier.ir.types import DATE, INT
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.logic import resized
from verifier.smt.encode.table import operator


@operator("DateAdd", [Form("date_add({0}, {1})", (DATE, INT), DATE)])
@operator("DateSub", [Form("date_sub({0}, {1})", (DATE, INT), DATE)])
@operator("DateDiff", [Form("datediff({0}, {1})", (DATE, DATE), INT)])
def days(call: Call) -> Cell:
    left, right = (resized(cell.data, 32) for cell in call.strict())
    return call.result(left + right if call.node.op == "DateAdd" else left - right)


@operator("DateFromUnixDate", [Form("date_from_unix_date({0})", (INT,), DATE)])
@operator("UnixDate", [Form("unix_date({0})", (DATE,), INT)])
def day_number(call: Call) -> Cell:
    return call.result(call.strict()[0].data)
