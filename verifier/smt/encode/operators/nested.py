"""Building and reading structs, arrays and maps."""

from itertools import combinations

import z3

from verifier.ir.forms import Form
from verifier.ir.types import INT, INT_ARRAY, INT_MAP, PAIR, STRING
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, choose
from verifier.smt.encode.logic import all_of, any_of, ite, no, resized, same
from verifier.smt.encode.order import equal
from verifier.smt.encode.table import FAIL_ON_ERROR, operator


@operator("CreateNamedStruct", [Form("named_struct('x', {0}, 'y', {1})", (INT, STRING), PAIR)])
def create_struct(call: Call) -> Cell:
    return call.theory.build(call.type, [call.take(value) for value in call.node.args[1::2]])


@operator(
    "GetStructField", [Form("({0}).x", (PAIR,), INT), Form("({0}).y", (PAIR,), STRING)], fields=["ordinal", "name"]
)
def get_field(call: Call) -> Cell:
    struct = call.arg(0)
    return call.theory.field(struct, int(call.node.fields["ordinal"])).unless(struct.null)


@operator(
    "CreateArray",
    [Form("array({0})", (INT,), INT_ARRAY), Form("array({0}, {1})", (INT, INT), INT_ARRAY)],
    fields=["useStringTypeWhenEmpty"],
)
def create_array(call: Call) -> Cell:
    return call.theory.build(call.type, call.every())


@operator(
    "Size", [Form("size({0})", (INT_ARRAY,), INT), Form("size({0})", (INT_MAP,), INT)], fields=["legacySizeOfNull"]
)
def size(call: Call) -> Cell:
    collection = call.arg(0)
    count = call.theory.size(collection)
    if call.node.fields["legacySizeOfNull"] == "true":
        return call.result(ite(collection.null, z3.BitVecVal(-1, 32), count))
    return call.result(count, null=collection.null)


@operator(
    "GetArrayItem",
    [Form("({0})[{1}]", (INT_ARRAY, INT), INT), Form("get({0}, {1})", (INT_ARRAY, INT), INT)],
    fields=FAIL_ON_ERROR,
)
def get_item(call: Call) -> Cell:
    items, position = call.strict()
    index = resized(position.data, 32)
    element = call.theory.element(items, index)
    return call.checked(element.data, any_of(index < 0, index >= call.theory.size(items))).unless(element.null)


@operator(
    "ElementAt",
    [Form(f"{name}({{0}}, {{1}})", (INT_ARRAY, INT), INT) for name in ("element_at", "try_element_at")],
    [Form("element_at(map(1, {0}), {1})", (STRING, INT), STRING)],
    fields=FAIL_ON_ERROR,
)
def element_at(call: Call) -> Cell | None:
    if call.node.args[0].type.name == "map":
        return lookup(call)
    items, position = call.strict()
    index, count = position.data, call.theory.size(items)
    call.raises(index == 0)
    element = call.theory.element(items, ite(index > 0, index - 1, count + index))
    return call.checked(element.data, any_of(index > count, index < -count)).unless(element.null)


@operator(
    "CreateMap",
    [
        Form("map({0}, {1})", (INT, STRING), INT_MAP),
        Form("map({0}, {1}, {2}, 'b')", (INT, STRING, INT), INT_MAP, exact=False),
    ],
    limits="Keys are integers, dates or plain strings, and a duplicate key raises, as it does by default.",
    fields=["useStringTypeWhenEmpty", "duplicates"],
)
def create_map(call: Call) -> Cell | None:
    key_type = call.type.parts[0]
    plain_keys = key_type.is_integral or key_type.is_instant or key_type == STRING
    if call.node.fields["duplicates"].upper() != "EXCEPTION" or not plain_keys:
        return None
    parts = call.every()
    keys = parts[::2]
    call.raises(any_of(*(k.null for k in keys), *(equal(call.theory, a, b) for a, b in combinations(keys, 2))))
    return call.theory.build(call.type, parts)


@operator(
    "GetMapValue",
    [
        Form("map(1, {0}, 2, {1})[{2}]", (STRING, STRING, INT), STRING),
        Form("({0})[{1}]", (INT_MAP, INT), STRING, exact=False),
    ],
    limits="Reading a map that comes from a column is an unknown function.",
)
def lookup(call: Call) -> Cell:
    entries, key = call.strict()
    theory = call.theory
    result = theory.unknown("lookup", [entries.data, key.data], call.type)
    for built, pairs in theory.maps[entries.type]:
        found = call.theory.null(call.type)
        for candidate, value in reversed(pairs):
            found = choose(all_of(no(candidate.null), equal(theory, candidate, key)), value, found)
        result = choose(same(entries.data, built), found, result)
    return result.unless(no(call.reached))
