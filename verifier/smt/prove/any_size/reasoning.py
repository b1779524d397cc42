"""Shows two bags to be equal. z3 is given only facts that are always true, and only those that its models call for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import copy
from itertools import chain, combinations, islice

import z3

from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, collectable, implies, no, same
from verifier.smt.prove.any_size.bags import Bag, Member, TooHardError, World
from verifier.smt.prove.any_size.binding import Binding, Chosen, Fresh, Guess, Hand, other_guesses
from verifier.smt.prove.any_size.likeness import likeness
from verifier.smt.prove.solver import Effort, Model, limited

Build = Callable[[Binding], Member]

_MOST_GUESSES = 10
_MOST_ROUNDS = 60
_MOST_INSTANCES = 8
"""Of one bag, in one case."""
_MOST_RIVALS = 3
"""The aggregates that one is compared with."""
_DEEPEST = 4


class Case:
    """Something that is to be shown impossible, and what has been tried on it."""

    def __init__(self) -> None:
        self.claim: Term = TRUE
        self.rows: list[Fresh] = []
        self.bags: dict[Bag, None] = {}
        self.inherited: frozenset[Bag] = frozenset()
        """Those of the case that this one is part of."""
        self.tried: set[Hashable] = set()
        self.instances: Counter[Bag] = Counter()
        self.depth = 0

    def narrowed(self, claim: Term, rows: Sequence[Fresh]) -> Case:
        case = copy(self)
        case.claim, case.rows, case.depth = all_of(self.claim, claim), [*rows, *self.rows], self.depth + 1
        case.bags, case.inherited = dict(self.bags), frozenset(self.bags)
        case.tried, case.instances = set(self.tried), Counter()
        return case


class Reasoner:
    def __init__(self, world: World, effort: Effort) -> None:
        self._world, self._effort = world, effort
        # A context of its own makes a model independent of what was solved before.
        self._context = collectable(z3.Context())
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._told = self._switches = 0

    def any_member(self, build: Build, *, tracks_errors: bool = False) -> tuple[Fresh, Member]:
        binding = self._world.fresh(tracks_errors=tracks_errors)
        member = build(binding)
        self._world.tables.add_parents(binding)
        return binding, member

    def are_equal(self, one: Build, other: Build, case: Case) -> bool:
        return self._fits_in(one, other, case) and self._fits_in(other, one, case)

    def _fits_in(self, small: Build, large: Build, case: Case) -> bool:
        """Whether each member of `small` has a member of `large` to itself, which shows the same."""
        binding, member = self.any_member(small)
        hand = Hand(binding.reachable(), case.rows)
        first = Chosen(hand, Guess())
        images = chain([(Guess(), first, large(first))], self._other_images(large, first, hand))
        for guess, chosen, image in islice(images, _MOST_GUESSES):
            claim = all_of(member.row.present, no(all_of(image.row.present, _show_the_same(member, image))))
            if not self.is_impossible(case.narrowed(claim, [binding]), claim):
                continue
            if {term.get_id() for term in member.identity} <= {term.get_id() for term in image.identity}:
                return True
            second, twin = self.any_member(small)
            again = Chosen(Hand(second.reachable(), case.rows), guess)
            twins_image = large(again)
            known = all_of(
                *(m.row.present for m in (member, twin, image, twins_image)),
                _show_the_same(member, image),
                _show_the_same(twin, twins_image),
            )
            collide = all_of(known, _are_one(image, twins_image), no(_are_one(member, twin)))
            if again.trail == chosen.trail and self.is_impossible(case.narrowed(collide, [binding, second]), collide):
                return True
        return False

    def _other_images(self, build: Build, first: Chosen, hand: Hand) -> Iterator[tuple[Guess, Chosen, Member]]:
        seen = [first.trail]
        for guess in other_guesses(first, hand):
            chosen = Chosen(hand, guess)
            image = build(chosen)
            if chosen.trail not in seen or not guess.follows_branches:
                seen.append(chosen.trail)
                yield guess, chosen, image

    def is_impossible(self, case: Case, addition: Term) -> bool:
        """`addition` is the part of the case's claim that is new."""
        if case.claim is FALSE:
            return True
        self._switches += 1
        switch = z3.Bool(f"case {self._switches}", self._context)
        self._solver.add(z3.Implies(switch, case.claim.translate(self._context)))
        self._attend(case, addition)
        for _ in range(_MOST_ROUNDS):
            if (model := self._model(switch)) is None:
                return True
            for source in (
                self._witnesses,
                self._likeliest_instances,
                self._equal_aggregates,
                self._other_instances,
                self._sizes,
            ):
                if facts := list(source(case, model)):
                    self._world.theory.require(all_of(*facts))
                    self._attend(case, all_of(*facts))
                    break
            else:
                return False
        return False

    def _attend(self, case: Case, term: Term) -> None:
        case.bags |= dict.fromkeys(self._world.mentioned(term))

    def _model(self, switch: Term) -> Model | None:
        facts = self._world.theory.facts
        self._solver.add(all_of(*facts[self._told :]).translate(self._context))
        self._told = len(facts)
        result = limited(self._solver, self._effort, switch)
        if result == z3.unknown:
            raise TooHardError
        return Model(self._solver.model()) if result == z3.sat else None

    def _witnesses(self, case: Case, model: Model) -> Iterator[Term]:
        """A bag that is said to have a member has its witness."""
        for bag in case.bags:
            if bag not in case.tried and model.holds(bag.exists):
                case.tried.add(bag)
                extra = bag.of_witness(bag.witness) if bag.of_witness else TRUE
                yield implies(bag.exists, all_of(bag.witness.row.present, extra))

    def _likeliest_instances(self, case: Case, model: Model) -> Iterator[Term]:
        return self._instances(case, model, 2)

    def _other_instances(self, case: Case, model: Model) -> Iterator[Term]:
        return self._instances(case, model, _MOST_INSTANCES)

    def _instances(self, case: Case, model: Model, most: int) -> Iterator[Term]:
        """A bag that is said to have no member, or to have a greatest, is tried on rows that are known."""
        filled = [bag for bag in case.bags if bag in case.tried and model.holds(bag.exists)]
        for bag in case.bags:
            if case.instances[bag] < most and (bag.of_each or bag not in filled):
                for member in islice(self._untried(bag, case, filled), 1):
                    case.instances[bag] += 1
                    yield implies(member.row.present, all_of(bag.exists, bag.of_each(member) if bag.of_each else TRUE))

    def _untried(self, bag: Bag, case: Case, filled: Sequence[Bag]) -> Iterator[Member]:
        wanted = bag.base.witnessing.picks

        def worth(source: Fresh) -> float:
            own = (*source.picks, *source.parents)
            alike = (
                max((1 + likeness(w.traits, p.traits) for p in own if p.table == w.table), default=0) for w in wanted
            )
            return sum(alike) / len(wanted) if wanted else 1

        worths = {source: worth(source) for source in case.rows}
        worths |= {
            other.witnessing: value + likeness(bag.traits, other.traits)
            for other in filled
            if other is not bag and (value := worth(other.witnessing))
        }
        ranked = sorted(filter(worths.__getitem__, worths), key=worths.__getitem__, reverse=True)
        hands = [Hand(source.reachable(), case.rows) for source in ranked] or [Hand([])]
        for turn in range(_MOST_GUESSES):
            for hand in hands[: 2 if turn else None]:
                if (key := (bag, *hand.favoured[:1], turn)) not in case.tried:
                    case.tried.add(key)
                    yield from self._instance(bag, hand, turn)

    def _instance(self, bag: Bag, hand: Hand, turn: int) -> Iterator[Member]:
        first = Chosen(hand, Guess(), tracks_errors=bag.tracks_errors)
        member = bag.build(first)
        if not turn:
            yield member
        for guess in other_guesses(first, hand)[turn - 1 : turn] if turn else ():
            yield bag.build(Chosen(hand, guess, tracks_errors=bag.tracks_errors))

    def _equal_aggregates(self, case: Case, model: Model) -> Iterator[Term]:
        """Aggregates of one kind are equal where their bags are."""
        if case.depth >= _DEEPEST:
            return
        summed = [(bag, bag.summary) for bag in case.bags if bag.summary and model.holds(bag.exists)]
        rivals = [
            (one, other, all_of(*map(same, mine[1], theirs[1])))
            for (one, mine), (other, theirs) in combinations(summed, 2)
            if mine[0] == theirs[0] and one.base is not other.base and not {one, other} <= case.inherited
        ]
        settled, turns = set[Bag](), Counter[Bag]()
        for one, other, agree in sorted(rivals, key=lambda rival: -_kinship(*rival[:2])):
            turns.update((one, other))
            if min(turns[one], turns[other]) > _MOST_RIVALS or {one, other} <= settled or model.holds(agree):
                continue
            users = chain(one.users, other.users)
            held = {term.get_id(): term for user in users for term in user.conditions if model.holds(term)}
            if (key := (one, other, *held)) not in case.tried:
                case.tried.add(key)
                within = case.narrowed(all_of(*held.values()), ())
                within.depth = case.depth
                within.bags |= dict.fromkeys((one, other))
                if self.are_equal(one.build, other.build, within):
                    settled |= {one, other}
                    yield implies(within.claim, all_of(agree, same(one.exists, other.exists)))

    def _sizes(self, case: Case, model: Model) -> Iterator[Term]:
        """A total that is not that of one member takes a second."""
        for bag in case.bags:
            if bag.total is not None and (bag, "second") not in case.tried and model.holds(bag.exists):
                case.tried.add((bag, "second"))
                _, second = self.any_member(bag.build)
                is_another = all_of(second.row.present, no(_are_one(second, bag.witness)))
                yield any_of(no(bag.exists), same(bag.total, bag.witness.shown[0].data), is_another)


def _kinship(one: Bag, other: Bag) -> float:
    scans = [frozenset(t for pick in bag.base.witnessing.picks for t in pick.traits) for bag in (one, other)]
    return likeness(one.traits, other.traits) + likeness(*scans)


def _are_one(one: Member, other: Member) -> Term:
    return all_of(*(same(a, b) for a, b in zip(one.identity, other.identity, strict=True)))


def _show_the_same(one: Member, other: Member) -> Term:
    """Errors count as values do, so that one side must raise just where the other must."""
    cells = zip(one.shown, other.shown, strict=True)
    alike = (all_of(same(a.fault, b.fault), any_of(a.fault, a.identical(b))) for a, b in cells)
    return all_of(same(one.row.doubt, other.row.doubt), *alike)
