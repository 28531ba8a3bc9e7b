"""Who hears what, in which order."""

import json
import zlib
from collections import Counter
from dataclasses import astuple
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.listening.design.design import Design
from studio.listening.design.schedule import Schedule, condition_sets, williams_row


def schedule(kind, conditions, items, blocks):
    design = Design(kind=kind, conditions=[{"name": f"c{n}", "folder": "f"} for n in range(conditions)])
    return design, Schedule(design, [f"i{n}" for n in range(items)], blocks, "seed")


def counted(schedule, slot):
    return [trial for trial in schedule.trials(slot) if trial.role == "test"]


@pytest.mark.parametrize("n", range(2, 8))
def test_williams_rows_balance_places_and_neighbours(n):
    rows = [williams_row(range(n), row) for row in range(2 * n)]
    assert set(Counter((place, value) for row in rows for place, value in enumerate(row)).values()) == {2}
    assert set(Counter(pair for row in rows for pair in pairwise(row)).values()) == {2}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(["mos", "cmos", "sliders"]), st.integers(2, 5), st.integers(1, 9), st.integers(1, 9))
def test_every_listener_and_every_cell_gets_an_equal_share(kind, conditions, items, blocks):
    blocks = min(blocks, items)
    design, plan = schedule(kind, conditions, items, blocks)
    cells = Counter()
    for slot in range(items):
        trials = [frozenset(trial.clips) for trial in counted(plan, slot)]
        assert len(set(trials)) == len(trials)
        assert set(Counter(frozenset(name for name, _ in trial) for trial in trials).values()) == {blocks}
        # No sentence comes again while another has not been heard.
        assert len({next(iter(trial)).item for trial in trials}) == min(items, len(trials))
        cells.update(trials)
        all_are_rated = len(cells) == items * len(condition_sets(design))
        fewest = min(cells.values()) if all_are_rated else 0
        assert max(cells.values()) - fewest <= 1
    assert set(cells.values()) == {blocks}


@pytest.mark.parametrize(("items", "blocks"), [(4, 4), (6, 4), (5, 2)])
def test_each_pair_comes_in_each_order_half_the_time(items, blocks):
    _, plan = schedule("cmos", 3, items, blocks)
    for slot in range(6):
        orders = Counter(tuple(name for name, _ in trial.clips) for trial in counted(plan, slot))
        assert list(orders.values()) == [blocks // 2] * 6
    everyone = Counter(trial.clips for slot in range(2 * items) for trial in counted(plan, slot))
    assert set(everyone.values()) == {blocks}


@pytest.mark.parametrize("kind", ["mos", "sliders"])
def test_each_condition_takes_each_place_equally(kind):
    _, plan = schedule(kind, 4, 4, 4)
    places = Counter(
        (place % 4, clip.condition)
        for slot in range(4)
        for place, clip in enumerate(clip for trial in counted(plan, slot) for clip in trial.clips)
    )
    assert list(places.values()) == [4] * 16


def test_practice_comes_first_and_every_ten_trials_get_two_checks():
    roles = [trial.role for trial in schedule("mos", 3, 10, 10)[1].trials(0)]
    assert roles[:3] == ["practice"] * 3
    assert all(Counter(roles[n : n + 12]) == {"test": 10, "trap": 1, "known": 1} for n in (3, 15, 27))


@pytest.mark.parametrize(
    ("kind", "digest"),
    [
        ("mos", 2870799361),
        ("similarity", 2339754203),
        ("ab", 256114907),
        ("cmos", 1139319381),
        ("mushra", 479059990),
        ("sliders", 4227383616),
    ],
)
def test_a_seed_gives_the_trials_that_it_gave_in_stored_studies(kind, digest):
    """A sitting's trials are not stored but worked out again, so they must never change."""
    needs_reference = kind in ("similarity", "mushra")
    conditions = [{"name": f"c{n}", "folder": "f", "reference": needs_reference and n == 1} for n in range(3)]
    made = Schedule(Design(kind=kind, conditions=conditions), [f"i{n}" for n in range(7)], 5, "seed")
    trials = [astuple(trial) for slot in range(4) for trial in made.trials(slot)]
    assert zlib.crc32(json.dumps(trials).encode()) == digest
