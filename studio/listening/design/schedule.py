"""Who hears what, in which order.

A listener's trials follow from the study's seed and their slot alone. They are not stored but worked out again, so
neither the arithmetic here nor the order of its random draws may change.
"""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from random import Random
from typing import Literal

from studio.listening.design.design import Design
from studio.listening.design.trials import Stimulus, Trial

CHECK_EVERY = 10  # trials, as in the P.808 toolkit
_DEGRADED_ITEMS = 3


def williams_row[T](values: Sequence[T], row: int) -> list[T]:
    """A row of a balanced Latin square: over all rows, each value takes each place and follows each other equally."""
    count = len(values)
    steps = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]  # 0, 1, -1, 2, -2 and so on
    order = [values[(row + step) % count] for step in steps]
    # An odd count is balanced only by two squares, the second of which mirrors the first.
    is_second_square = row // count % 2 == 1
    return order[::-1] if count % 2 and is_second_square else order


def condition_sets(design: Design) -> list[tuple[str, ...]]:
    """The sets of conditions that make a trial."""
    reference = design.reference.name if design.reference else None
    return design.test.layout.condition_sets(design.rated, reference)


def _count_traps(design: Design, tests: int) -> int:
    return math.ceil(tests / CHECK_EVERY) if design.attention_checks else 0


def count_trials(design: Design, blocks: int) -> int:
    """A sitting's length as its listener sees it: without the practice, and with the checks, which look alike."""
    tests = blocks * len(condition_sets(design))
    traps = _count_traps(design, tests)
    known = traps if design.test.layout.has_known_trial else 0
    return tests + traps + known


def prompts(design: Design) -> list[str]:
    """The spoken clips that a study needs."""
    if not design.attention_checks:
        return ["level"]
    return ["level", *design.test.layout.traps(design.test.scores)]


def degraded_sources(design: Design, items: Sequence[str]) -> list[Stimulus]:
    """The clips whose degraded copies serve as clips of known quality."""
    if not design.test.layout.has_known_trial or design.test.open_reference or not design.attention_checks:
        return []
    source = design.reference or design.conditions[0]
    return [Stimulus(source.name, item) for item in items[:_DEGRADED_ITEMS]]


class Schedule:
    def __init__(self, design: Design, items: Sequence[str], blocks: int, seed: str) -> None:
        """Each listener hears `blocks` blocks, and a block has one trial of each set of conditions."""
        self._design = design
        self._blocks = blocks
        self._seed = seed
        self._degraded_sources = degraded_sources(design, items)
        random = Random(seed)
        self._items = _shuffled(items, random)
        self._sets = [_shuffled(conditions, random) for conditions in condition_sets(design)]
        random.shuffle(self._sets)
        # Without these offsets a condition would move along by one place from each trial to the next.
        self._offsets = [random.randrange(10**6) for _ in items]

    def trials(self, slot: int) -> list[Trial]:
        random = Random(f"{self._seed} {slot}")
        trials = self._with_checks(self._tests(slot), random)
        return self._practice(random) + trials

    def _tests(self, slot: int) -> list[Trial]:
        """The trials that count. Each listener takes the next few blocks, going on where the last one stopped."""
        trials = []
        for place, nth_block in enumerate(williams_row(range(self._blocks), slot)):
            lap, block = divmod(slot * self._blocks + nth_block, len(self._items))
            items = self._items_of_block(block)
            # A pair swaps sides from block to block, and from one lap of the table to the next.
            row = lap + (block if self._design.test.layout.side_by_side else self._offsets[block])
            for index in williams_row(range(len(self._sets)), slot + self._offsets[place]):
                trials.append(self._trial("test", williams_row(self._sets[index], row), items[index]))
        return trials

    def _items_of_block(self, block: int) -> dict[int, str]:
        """The item that each set of conditions is heard on, by the set's index.

        The blocks walk the diagonals of the table of items by sets, so every cell is rated once before any is twice.
        """
        height = len(self._items)
        width = len(self._sets)
        items = {}
        for step in range(block * width, (block + 1) * width):
            diagonal = step // math.lcm(height, width)  # after this many steps, a diagonal is back at its start
            items[(step + diagonal) % width] = self._items[step % height]
        return items

    def _trial(self, role: Literal["practice", "test"], conditions: Sequence[str], item: str) -> Trial:
        return Trial(role, tuple(Stimulus(name, item) for name in conditions), self._open_reference(item))

    def _open_reference(self, item: str) -> Stimulus | None:
        design = self._design
        if design.reference and design.test.open_reference:
            return Stimulus(design.label(design.reference), item)
        return None

    def _practice(self, random: Random) -> list[Trial]:
        sets = islice(cycle(_shuffled(self._sets, random)), self._design.test.practice)
        return [self._trial("practice", _shuffled(names, random), random.choice(self._items)) for names in sets]

    def _with_checks(self, tests: list[Trial], random: Random) -> list[Trial]:
        """Cuts the tests into even stretches, and puts the checks at random places in each."""
        stretches = _count_traps(self._design, len(tests))
        if not stretches:
            return tests
        trials = []
        for number in range(stretches):
            start = number * len(tests) // stretches
            end = (number + 1) * len(tests) // stretches
            stretch = tests[start:end]
            for check in self._checks(random):
                stretch.insert(random.randint(1, len(stretch)), check)
            trials += stretch
        return trials

    def _checks(self, random: Random) -> list[Trial]:
        """A spoken instruction, and a trial whose answer is known. On the page both look like any other trial."""
        test = self._design.test
        traps = test.layout.traps(test.scores)
        item = random.choice(self._items)
        prompt = random.choice(list(traps))
        reference = self._open_reference(item)
        usual = [Stimulus(name, item) for name in random.choice(self._sets)]
        trap = Trial("trap", test.layout.with_prompt(usual, prompt), reference, expected=traps[prompt])
        if not test.layout.has_known_trial:
            return [trap]
        if reference:  # against itself, it deserves one of the two highest scores
            return [trap, Trial("known", (reference,), reference, expected=(test.scores[-2], test.scores[-1]))]
        return [trap, test.layout.known_trial(random.choice(self._degraded_sources), test.scores, random)]


def _shuffled[T](values: Sequence[T], random: Random) -> list[T]:
    return random.sample(values, len(values))
