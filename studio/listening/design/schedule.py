"""Who hears what, in which order. A listener's trials follow from the study's seed and their slot alone."""

import math
from collections.abc import Sequence
from random import Random
from typing import Literal, TypeVar

from studio.listening.design.design import Design
from studio.listening.design.trials import Stimulus, Trial

T = TypeVar("T")

CHECK_EVERY = 10  # trials, as in the P.808 toolkit
_DEGRADED_ITEMS = 3


def williams_row(values: Sequence[T], row: int) -> list[T]:
    """A row of a balanced Latin square: over all rows, each value takes each place and follows each other equally."""
    n = len(values)
    order = [values[(row + ((place + 1) // 2 if place % 2 else -(place // 2))) % n] for place in range(n)]
    return order[::-1] if n % 2 and row // n % 2 else order


def units(design: Design) -> list[tuple[str, ...]]:
    """The sets of conditions that make a trial."""
    reference = design.reference.name if design.reference else None
    return design.test.layout.units(design.rated, reference)


def _count_traps(design: Design, tests: int) -> int:
    return math.ceil(tests / CHECK_EVERY) if design.attention_checks else 0


def count_trials(design: Design, blocks: int) -> int:
    """A sitting's length as its listener sees it: without the practice, and with the checks, which look alike."""
    tests = blocks * len(units(design))
    traps = _count_traps(design, tests)
    known = traps if design.test.layout.has_known_trial else 0
    return tests + traps + known


def prompts(design: Design) -> list[str]:
    """The spoken clips that a study needs."""
    if not design.attention_checks:
        return ["level"]
    return ["level", *design.test.layout.traps(design.test.scores)]


def degraded_sources(design: Design, items: Sequence[str]) -> list[Stimulus]:
    """The clips of which spoilt copies serve as clips of known quality."""
    if not design.test.layout.has_known_trial or design.test.open_reference or not design.attention_checks:
        return []
    return [Stimulus((design.reference or design.conditions[0]).name, item) for item in items[:_DEGRADED_ITEMS]]


class Schedule:
    def __init__(self, design: Design, items: Sequence[str], blocks: int, seed: str) -> None:
        """Each listener hears `blocks` sentences of each condition or pair."""
        self._design = design
        self._blocks = blocks
        self._seed = seed
        self._spoilt = degraded_sources(design, items)
        random = Random(seed)
        self._items = random.sample(list(items), len(items))
        self._units = [random.sample(unit, len(unit)) for unit in units(design)]
        random.shuffle(self._units)
        # Without these offsets a condition would move along by one place from each trial to the next.
        self._offsets = [random.randrange(10**6) for _ in items]

    def trials(self, slot: int) -> list[Trial]:
        random = Random(f"{self._seed} {slot}")
        tests = self._tests(slot)
        checks = _count_traps(self._design, len(tests))
        trials = []
        for number in range(checks):
            stretch = tests[number * len(tests) // checks : (number + 1) * len(tests) // checks]
            for check in self._checks(random):
                stretch.insert(random.randint(1, len(stretch)), check)
            trials += stretch
        return self._practice(random) + (trials or tests)

    def _tests(self, slot: int) -> list[Trial]:
        """Walks the diagonals of the table of items by units, each listener going on where the last one stopped.

        A block holds each unit once, and every cell of the table is rated once before any is rated twice.
        """
        items = len(self._items)
        width = len(self._units)
        trials = []
        for place, nth in enumerate(williams_row(range(self._blocks), slot)):
            lap, block = divmod(slot * self._blocks + nth, items)
            cells = range(block * width, (block + 1) * width)
            item_of = {(cell + cell // math.lcm(items, width)) % width: cell % items for cell in cells}
            for unit in williams_row(range(width), slot + self._offsets[place]):
                # A pair swaps sides from block to block, and from one lap of the table to the next.
                row = lap + (block if self._design.test.layout.side_by_side else self._offsets[block])
                trials.append(self._trial("test", williams_row(self._units[unit], row), self._items[item_of[unit]]))
        return trials

    def _trial(self, role: Literal["practice", "test"], conditions: Sequence[str], item: str) -> Trial:
        return Trial(role, tuple(Stimulus(name, item) for name in conditions), self._reference(item))

    def _reference(self, item: str) -> Stimulus | None:
        design = self._design
        return (
            Stimulus(design.label(design.reference), item) if design.reference and design.test.open_reference else None
        )

    def _practice(self, random: Random) -> list[Trial]:
        shuffled = random.sample(self._units, len(self._units))
        chosen = [shuffled[n % len(shuffled)] for n in range(self._design.test.practice)]
        return [self._trial("practice", random.sample(unit, len(unit)), random.choice(self._items)) for unit in chosen]

    def _checks(self, random: Random) -> list[Trial]:
        """A spoken instruction, and a trial whose answer is known. On the page both look like any other trial."""
        test = self._design.test
        traps = test.layout.traps(test.scores)
        item = random.choice(self._items)
        prompt = random.choice(list(traps))
        reference = self._reference(item)
        usual = [Stimulus(name, item) for name in random.choice(self._units)]
        trap = Trial("trap", test.layout.with_prompt(usual, prompt), reference, traps[prompt])
        if not test.layout.has_known_trial:
            return [trap]
        if reference:  # against itself, it deserves one of the two highest scores
            return [trap, Trial("known", (reference,), reference, (test.scores[-2], test.scores[-1]))]
        return [trap, test.layout.known_trial(random.choice(self._spoilt), test.scores, random)]
