"""Shows two bags to be equal. z3 is given only facts that are always true, and only those that its models call for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, combinations, islice

import z3

from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, implies, no, same
from verifier.smt.encode.rows import Row
from verifier.smt.prove.any_size.bags import Bag, Member, World, names_in
from verifier.smt.prove.any_size.binding import Binding, Chosen, Fresh, Guess, Hand, other_guesses
from verifier.smt.prove.any_size.cases import Case, Cases
from verifier.smt.prove.any_size.likeness import likeness
from verifier.smt.prove.solver import Effort, Model

Build = Callable[[Binding], Member]
_Source = tuple[Fresh, ...]
"""Some rows, and then those around them."""

_MOST_ROUNDS = 120
_MANY_BAGS = 12
"""A case with more is slow to solve in, and most bags are equal whatever it assumes."""
_FEW_SOURCES, _MANY_SOURCES = 3, 10
_OWN_ROWS = 1.6
"""What speaks for the rows that a case is about, against the witness of a like bag."""
_DEEPEST = 3
"""Aggregates within aggregates."""


@dataclass(frozen=True)
class Patience:
    """A wrong guess costs far more than a right one, so the likeliest are tried throughout before any others."""

    guesses: int
    instances: int
    """Of one bag, in one case."""
    sources: int
    """Of rows for one instance."""
    rivals: int
    """The aggregates that one is compared with."""
    is_coarse: bool = False


QUICK, THOROUGH = (
    Patience(3, instances=4, sources=10, rivals=1, is_coarse=True),
    Patience(10, instances=10, sources=30, rivals=3),
)


class Reasoner:
    def __init__(self, world: World, effort: Effort, patience: Patience) -> None:
        self._world, self._cases, self._patience = world, Cases(world, effort), patience
        self._kinship = cache(_kinship)
        self._instantiated: dict[Hashable, Term] = {}
        self._depth = 0

    def any_member(self, build: Build, *, tracks_errors: bool = False) -> tuple[Fresh, Member]:
        binding = self._world.fresh(tracks_errors=tracks_errors)
        member = build(binding)
        self._world.tables.add_parents(binding)
        return binding, member

    def are_equal(self, one: Build, other: Build) -> bool:
        return self._fits_in(one, other) and self._fits_in(other, one)

    def raises_only_with(self, one: Build, other: Build) -> bool:
        """Whether `other` has a member wherever `one` has. Their members stand for errors."""
        if self._fits_in(one, other, tracks_errors=True):
            return True
        # Each of its errors may take other rows.
        binding, member = self.any_member(one, tracks_errors=True)
        excuses = self._world.bag(("errors", other), [], other, Binding())
        excuses.tracks_errors = True
        return self.is_impossible(all_of(member.row.present, no(excuses.exists)), [binding])

    def _fits_in(self, small: Build, large: Build, *, tracks_errors: bool = False) -> bool:
        """Whether each member of `small` has a member of `large` to itself, which shows the same."""
        binding, member = self.any_member(small, tracks_errors=tracks_errors)
        if member.row.present is FALSE:
            return True
        around = self._cases.current.rows
        images = _images(large, Hand(binding.reachable(), around), tracks_errors=tracks_errors)
        with self._cases.assuming(member.row.present, [binding]):
            for guess, chosen, image in islice(images, self._patience.guesses):
                is_image = self._unified(_stands_for(image, member), member)
                if not self.is_impossible(no(is_image)):
                    continue
                if self._keeps_identity(member, image):
                    return True
                second, twin = self.any_member(small)
                again = Chosen(Hand(second.reachable(), around), guess)
                twins_image = large(again)
                if again.trail == chosen.trail and self._are_apart(member, image, twin, twins_image, second):
                    return True
        return False

    def _keeps_identity(self, member: Member, image: Member) -> bool:
        """The usual reason why two members never have one image, and the quickest to show."""
        if {term.get_id() for term in member.identity} <= {term.get_id() for term in image.identity}:
            return True
        is_alike = [term.sort() for term in member.identity] == [term.sort() for term in image.identity]
        return is_alike and self.is_impossible(no(self._unified(_are_one(member, image), member)), at_a_glance=True)

    def _are_apart(self, member: Member, image: Member, twin: Member, twins_image: Member, rows: Fresh) -> bool:
        """Whether two members have one image only if they are one."""
        known = all_of(_stands_for(image, member), twin.row.present, _stands_for(twins_image, twin))
        with self._cases.assuming(known, [rows]):
            collide = self._unified(self._unified(_are_one(image, twins_image), member), twin)
            return self.is_impossible(all_of(collide, no(_are_one(member, twin))))

    def _unified(self, term: Term, member: Member) -> Term:
        """With the member's own answers in place of those of each bag that is shown to be the same as one of its."""
        world, same_as = self._world, self._cases.current.same_as
        own = world.named(dict.fromkeys(name for part in member.terms for name in names_in(part)))
        for bag in sorted(world.named(names_in(term)), key=lambda bag: bag.number) if self._depth < _DEEPEST else ():
            rivals = [other for other in own if bag not in own and _can_be_rivals(bag, other)]
            if rivals and bag not in same_as:
                best = max(rivals, key=partial(self._kinship, bag))
                if (bag, best) not in self._cases.current.tried and self._are_equal_where(TRUE, bag, best):
                    self._cases.add(_agree(bag, best))
                    same_as[bag] = best
                self._cases.current.tried.add((bag, best))
        pairs = [pair for bag, other in same_as.items() for pair in zip(bag.answers, other.answers, strict=True)]
        return z3.substitute(term, *pairs) if pairs and term is not TRUE and term is not FALSE else term

    def is_impossible(self, claim: Term, rows: Sequence[Fresh] = (), *, at_a_glance: bool = False) -> bool:
        if claim is FALSE:
            return True
        remedies = (
            self._witnesses,
            partial(self._instances, sources=_FEW_SOURCES),
            partial(self._equal_aggregates, rivals=1),
            partial(self._instances, sources=self._patience.sources),
            self._second_members,
            partial(self._equal_aggregates, rivals=self._patience.rivals),
        )
        with self._cases.assuming(claim, rows) as case:
            for _ in range(2 if at_a_glance else _MOST_ROUNDS):
                if (answer := self._cases.answer()).impossible or (model := answer.model) is None:
                    return answer.impossible
                if not (facts := next(filter(None, (list(remedy(case, model)) for remedy in remedies)), None)):
                    break
                self._cases.add(all_of(*facts))
            return False

    def _witnesses(self, case: Case, model: Model) -> Iterator[Term]:
        """A bag that is said to have a member has its witness."""
        for bag in case.bags:
            if bag not in case.tried and model.holds(bag.exists):
                case.tried.add(bag)
                extra = bag.of_witness(bag.witness) if bag.of_witness else TRUE
                yield implies(bag.exists, all_of(bag.witness.row.present, extra))

    def _instances(self, case: Case, model: Model, sources: int) -> Iterator[Term]:
        """A bag that is said to have no member, or to have a greatest, is tried on rows that are known."""
        filled = [bag for bag in case.bags if bag in case.tried and model.holds(bag.exists)]
        for bag in (bag for bag in case.bags if bag not in case.inherited or sources > _MANY_SOURCES):
            if case.instances[bag] < self._patience.instances and (bag.of_each or bag not in filled):
                facts = (
                    self._instance(bag, *key, case) for key in _sources(bag, case, filled, self._patience)[:sources]
                )
                broken = (f for f in facts if f.get_id() not in case.tried and not model.settles(f))
                for fact in islice(broken, 1):
                    case.instances[bag] += 1
                    case.tried.add(fact.get_id())
                    yield fact

    def _instance(self, bag: Bag, source: _Source, turn: int, case: Case) -> Term:
        if (key := (bag, source, turn, *case.rows)) not in self._instantiated:
            hand = Hand([own for first in source[:1] for own in first.reachable()], [*source[1:], *case.rows])
            images = islice(_images(bag.build, hand, tracks_errors=bag.tracks_errors), turn, turn + 1)
            self._instantiated[key] = all_of(*(bag.fact_about(member) for _, _, member in images))
        return self._instantiated[key]

    def _equal_aggregates(self, case: Case, model: Model, rivals: int) -> Iterator[Term]:
        """Aggregates of one kind are equal where their bags are."""
        summed = [bag for bag in case.bags if bag.summary and self._depth < _DEEPEST]
        pairs = (pair for pair in combinations(summed, 2) if _can_be_rivals(*pair) and not {*pair} <= case.inherited)
        kinships = {pair: self._kinship(*pair) for pair in pairs}
        levels = {bag: sorted({k for pair, k in kinships.items() if bag in pair})[-rivals:] for bag in summed}
        for (one, other), kinship in kinships.items():
            is_likely = all(kinship in levels[bag] for bag in (one, other) if bag not in case.inherited)
            if not is_likely or model.holds(_agree(one, other)) or not model.holds(all_of(one.exists, other.exists)):
                continue
            for held in self._conditions(one, other, case, model):
                if (key := (one, other, *(term.get_id() for term in held))) not in case.tried:
                    case.tried.add(key)
                    if self._are_equal_where(all_of(*held), one, other):
                        case.tried.add((one, other, "equal"))
                        yield implies(all_of(*held), _agree(one, other))
                        break

    def _conditions(self, one: Bag, other: Bag, case: Case, model: Model) -> Iterator[list[Term]]:
        """They need only be equal where the rows that use them are as in this model. But such cases can be many."""
        if (one, other, "equal") in case.tried or not (one.inputs or other.inputs):
            yield []
        stages = (term for user in chain(one.users, other.users) for term in user.conditions if self._cases.knows(term))
        yield list({term.get_id(): term for term in stages if model.holds(term)}.values())

    def _are_equal_where(self, condition: Term, one: Bag, other: Bag) -> bool:
        self._depth += 1
        are_equal = False
        if len(self._cases.current.bags) > _MANY_BAGS:
            with self._cases.assuming_nothing():
                are_equal = self.are_equal(_as_asked(one), _as_asked(other))
        with self._cases.assuming(condition, is_apart=True):
            are_equal = are_equal or self.are_equal(_as_asked(one), _as_asked(other))
        self._depth -= 1
        return are_equal

    def _second_members(self, case: Case, model: Model) -> Iterator[Term]:
        """A total that is not that of one member takes a second."""
        for bag in case.bags:
            if bag.total is not None and (bag, "second") not in case.tried and model.holds(bag.exists):
                case.tried.add((bag, "second"))
                _, second = self.any_member(bag.build)
                is_another = all_of(second.row.present, no(_are_one(second, bag.witness)))
                yield any_of(no(bag.exists), same(bag.total, bag.witness.shown[0].data), is_another)


def _sources(bag: Bag, case: Case, filled: Sequence[Bag], patience: Patience) -> list[tuple[_Source, int]]:
    """The rows to make a member of, the likeliest first, each with the number of a guess."""
    wanted = bag.witnessing.picks

    def worth(source: _Source) -> float:
        own = [pick for rows in source for pick in (*rows.picks, *rows.parents)]
        alike = ([1 + likeness(w.traits, p.traits) for p in own if p.table == w.table] for w in wanted)
        return sum(max(options, default=0) for options in alike) / len(wanted) if wanted else 1

    worths: dict[_Source, float] = {
        (s,): v + _OWN_ROWS / (1 + i) for i, s in enumerate(case.rows) if (v := worth((s,)))
    }
    for other in filled:
        if other is not bag and worth((other.witnessing,)):
            source = (other.witnessing, *(around.witnessing for around in filled if around.label in other.depends_on))
            worths[source] = worth(source) + likeness(bag.traits, other.traits) + _nearness(bag, other)
    ranked = sorted(worths, key=worths.__getitem__, reverse=True) or [()]
    varied = [(source, turn) for turn in range(1, patience.guesses) for source in ranked[:2]]
    return [*((source, 0) for source in ranked[:4]), *varied[:2], *((source, 0) for source in ranked[4:]), *varied[2:]]


def _nearness(one: Bag, other: Bag) -> float:
    """How far they depend on the same rows."""
    return likeness(one.depends_on, other.depends_on)


def _images(build: Build, hand: Hand, *, tracks_errors: bool = False) -> Iterator[tuple[Guess, Chosen, Member]]:
    """Members that are made of the rows at hand, the likeliest first."""
    first = Chosen(hand, Guess(), tracks_errors=tracks_errors)
    yield Guess(), first, build(first)
    for guess in other_guesses(first, hand):
        chosen = Chosen(hand, guess, tracks_errors=tracks_errors)
        yield guess, chosen, build(chosen)


def _can_be_rivals(one: Bag, other: Bag) -> bool:
    kinds = {bag.summary and bag.summary[0] for bag in (one, other)}
    tables, others = ({pick.table for pick in bag.witnessing.picks} for bag in (one, other))
    is_across = one.base is not other.base and len(one.base.sides | other.base.sides) > 1
    return is_across and len(kinds) == 1 and (bool(tables & others) or tables == others)


def _as_asked(bag: Bag) -> Build:
    """If only whether it has a member is asked, all its members are as good as one."""
    if bag.summary:
        return bag.build
    return lambda binding: Member(Row(frozenset(), bag.build(binding).row.present, {}), ())


def _agree(one: Bag, other: Bag) -> Term:
    return all_of(*(same(a, b) for a, b in zip(one.answers, other.answers, strict=True)))


def _kinship(one: Bag, other: Bag) -> float:
    scans = [frozenset(t for pick in bag.witnessing.picks for t in pick.traits) for bag in (one, other)]
    return likeness(one.traits, other.traits) + likeness(*scans) + _nearness(one, other)


def _are_one(one: Member, other: Member) -> Term:
    return all_of(*(same(a, b) for a, b in zip(one.identity, other.identity, strict=True)))


def _stands_for(image: Member, member: Member) -> Term:
    """Errors count as values do, so that one side must raise just where the other must."""
    cells = zip(member.shown, image.shown, strict=True)
    alike = (all_of(same(a.fault, b.fault), any_of(a.fault, a.identical(b))) for a, b in cells)
    return all_of(image.row.present, same(member.row.doubt, image.row.doubt), *alike)
