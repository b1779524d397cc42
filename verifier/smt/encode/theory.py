"""The symbols and background facts of one problem: variables, constants, unknown functions, nested values."""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import z3

from verifier.ir.types import INT, DataType
from verifier.ir.values import Opaque, Value, unscaled
from verifier.smt.encode import alphabet
from verifier.smt.encode.cells import Cell, filler, sort_of
from verifier.smt.encode.landmarks import Landmarks
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, applied, implies, same, sort_id, truth, within

VALID_STRINGS = "strings are valid UTF-8, and shorter than 2^31 characters"


class Theory:
    """With `exact` off, a string is a mere point in an order, and what is costly for z3 is an unknown function.

    That admits more behaviours than Spark has, so a proof still holds, but a witness may not.
    """

    def __init__(self, *, exact: bool, intolerant: frozenset[str] = frozenset(), coarse: bool = False) -> None:
        """If it is `coarse`, even giving a decimal more places is an unknown function."""
        self.exact, self.coarse = exact, coarse
        self.intolerant = intolerant
        """Classes that a rule holds to be null-intolerant though they do not say so."""
        self.approximated = False
        self.assumptions: set[str] = set()
        self.trusted: dict[str, Term] = {}
        """Assumptions that a proof may use, each with the variable that switches it on."""
        self.uninterpreted: set[str] = set()
        self.maps: dict[DataType, list[tuple[Term, list[tuple[Cell, Cell]]]]] = defaultdict(list)
        self.lengths: dict[int, int] = {}
        """Of each array and map that was built, by the id of its term, which the facts keep alive."""
        self.hole_values: list[tuple[str, Term, Sequence[Cell]]] = []
        """For a witness, each evaluation of a hole as a row: its arguments, its value, and whether it raises."""
        self.facts: list[Term] = []
        self.landmarks = Landmarks(self.require)
        self._functions: dict[Hashable, Term] = {}

    def require(self, fact: Term) -> None:
        if fact is not TRUE:
            self.facts.append(fact)

    def trust(self, assumption: str, fact: Term) -> None:
        self.require(implies(self.trusted.setdefault(assumption, z3.Bool(f"trust {assumption!a}")), fact))

    def sort(self, type: DataType) -> Term:
        return z3.RealSort() if type.name == "string" and not self.exact else sort_of(type)

    def null(self, type: DataType) -> Cell:
        return Cell(type, TRUE, filler(self.sort(type)))

    def apply(self, key: Hashable, args: Sequence[Term], sort: Term) -> Term:
        """An unknown function, the same one for the same key."""
        signature = (key, *map(sort_id, args), sort.get_id())
        if signature not in self._functions:
            self._functions[signature] = z3.Function(f"f{len(self._functions)}", *(arg.sort() for arg in args), sort)
        return applied(self._functions[signature], args)

    def costly(self, name: Hashable, build: Callable[..., Term], *args: Term, sort: Term = None) -> Term:
        """`build(*args)`, or its stand-in. Its sort is that of the first argument unless given."""
        if self.exact:
            return build(*args)
        self.approximated = True
        return self.apply(name, args, args[0].sort() if sort is None else sort)

    def rank(self, cell: Cell) -> Term:
        """A value's place in an order that is not modelled. Equal ranks need not be identical values."""
        rank = self.apply(("rank", cell.type), [cell.data], z3.RealSort())
        if _has_no_ties(cell.type):
            self.require(same(self.apply(("ranked", cell.type), [rank], cell.data.sort()), cell.data))
        return rank

    def unknown(self, key: Hashable, args: Sequence[Term], type: DataType, *, nullable: bool = True) -> Cell:
        """Any value of the type, as a function of the arguments."""
        if type.name == "void":
            return self.null(type)
        null = self.apply((key, "null"), args, z3.BoolSort()) if nullable else FALSE
        cell = Cell(type, null, self.apply((key, type), args, self.sort(type)))
        if type.name == "decimal":
            self.require(within(cell.data, type.bounds))
        elif type.name == "string":
            self.assumptions.add(VALID_STRINGS)
            self.approximated = self.approximated or not self.exact
            self.require(TRUE if self.exact else cell.data >= 0)
        elif type.name == "struct":
            fields = [self.field(cell, i) for i in range(len(type.parts))]
            self.require(same(cell.data, self._constructed(type, fields)))
        elif type.parts:
            self.require(self.size(cell) >= 0)
        return cell

    def constant(self, value: Value, type: DataType) -> Cell:
        if value is None:
            return self.null(type)
        if type.parts and not isinstance(value, Opaque):
            flat = [part for entry in value for part in entry] if type.name == "map" else value
            return self.build(type, [self.constant(v, type.parts[i % len(type.parts)]) for i, v in enumerate(flat)])
        self.landmarks.note(value, type)
        data = self._atom(value, type)
        return (
            self.unknown(("constant", repr(value)), [], type, nullable=False)
            if data is None
            else Cell(type, FALSE, data)
        )

    def _atom(self, value: Value, type: DataType) -> Term | None:
        if type.name == "boolean":
            return truth(value)
        if type.is_floating:
            return float_constant(value, sort_of(type))
        if type.is_numeric or type.is_instant or (type.is_interval and isinstance(value, int)):
            return z3.BitVecVal(unscaled(value, type) if type.name == "decimal" else value, sort_of(type))
        if type.name == "string" and isinstance(value, str):
            return alphabet.to_z3(value) if self.exact else alphabet.to_fraction(value)
        return None

    def build(self, type: DataType, parts: Sequence[Cell]) -> Cell:
        """A struct of these fields, an array of these elements, or a map of these keys and values in turn."""
        built = Cell(type, FALSE, self._constructed(type, parts))
        if type.name == "struct":
            self.require(all_of(*(self.field(built, i).identical(part) for i, part in enumerate(parts))))
            return built
        width = len(type.parts)
        self.lengths[built.data.get_id()] = len(parts) // width
        self.require(self.size(built) == len(parts) // width)
        for i, part in enumerate(parts):
            self.require(self.element(built, z3.BitVecVal(i // width, 32), i % width).identical(part))
        if type.name == "map":
            self.maps[type].append((built.data, list(zip(parts[::2], parts[1::2], strict=True))))
        return built

    def _constructed(self, type: DataType, parts: Sequence[Cell]) -> Term:
        return self.apply(("build", type), [term for part in parts for term in part.canonical()], sort_of(type))

    def field(self, record: Cell, index: int) -> Cell:
        return self.unknown(("field", index), [record.data], record.type.parts[index])

    def size(self, collection: Cell) -> Term:
        return self.apply("size", [collection.data], sort_of(INT))

    def element(self, collection: Cell, index: Term, part: int = 0) -> Cell:
        """An array's element, or the key (part 0) or value (part 1) of a map's entry."""
        return self.unknown(("element", part), [collection.data, index], collection.type.parts[part])

    def flag(self, key: Hashable, args: Sequence[Term] = ()) -> Term:
        return self.apply(key, args, z3.BoolSort())


def _has_no_ties(type: DataType) -> bool:
    plain = ("boolean", "decimal", "string", "binary", "array", "struct")
    return all(
        t.is_integral or t.is_instant or t.is_interval or (t.name in plain and not t.collation) for t in type.walk()
    )


def float_constant(value: float, sort: Term) -> Term:
    if math.isnan(value):
        return z3.fpNaN(sort)
    # z3's own conversion of a Python float gets subnormal FLOATs wrong.
    bits = struct.pack(">f" if sort.ebits() == 8 else ">d", value)
    return z3.simplify(z3.fpBVToFP(z3.BitVecVal(int.from_bytes(bits), 8 * len(bits)), sort))
