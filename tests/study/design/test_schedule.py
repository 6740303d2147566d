import itertools
from collections import Counter

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.schedule import (
    balance_of,
    balanced_order,
    blocks_of,
    group_of,
    is_randomised,
    seats_to_balance,
    williams_rows,
)
from opaque_ros.study.protocol.factors import Factor, Order

ROLES = st.sampled_from([{"between": True}, {"order": Order.BLOCKED}, {"order": Order.MIXED}])


def design_with(factors, seed=0):
    """A design from each factor's number of levels and its role."""
    all_factors = {
        f"factor_{index}": Factor(tuple("abcdefg"[:count]), **role)
        for index, (count, role) in enumerate(factors)
    }
    return Design(seed, 1, {}, all_factors, {})


def conditions(design, seat):
    runs = itertools.chain.from_iterable(blocks_of(design, seat))
    return [tuple(sorted(condition.items())) for run in runs for condition in run]


@given(count=st.integers(2, 7), block=st.integers(0, 50), seed=st.integers())
def test_each_block_of_seats_balances_position_and_succession(count, block, seed):
    size = williams_rows(count)
    rows = [balanced_order(range(count), size * block + seat, seed) for seat in range(size)]
    positions = Counter(pair for row in rows for pair in enumerate(row))
    successions = Counter(pair for row in rows for pair in itertools.pairwise(row))
    assert (len(positions), len(successions)) == (count * count, count * (count - 1))
    assert len(set(positions.values())) == len(set(successions.values())) == 1


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(2, 3), ROLES), min_size=1, max_size=3), st.integers(0, 99))
def test_the_stated_number_of_seats_balances_any_design(factors, seed):
    design = design_with(factors, seed)
    seats = seats_to_balance(design)
    assume(seats <= 72)
    cells = len(list(itertools.product(*map(design.levels, design.within))))
    positions = Counter()
    for seat in range(seats):
        met = conditions(design, seat)
        assert len(met) == len(set(met)) == cells
        assert all(group_of(design, seat).items() <= set(condition) for condition in met)
        block_length = cells // len(blocks_of(design, seat))
        positions.update((condition, index % block_length) for index, condition in enumerate(met))
    assert len(set(positions.values())) == 1
    balance = balance_of(design, seats)
    for counters in ([balance.groups], balance.blocks.values(), balance.games.values()):
        assert len({count for counter in counters for count in counter.values()}) == 1


def test_too_many_conditions_are_drawn_by_seed_and_each_still_met_once():
    design = design_with([(6, {}), (6, {})])
    assert is_randomised(design)
    assert conditions(design, 0) == conditions(design, 0) != conditions(design, 1)
    assert sorted(conditions(design, 0)) == sorted(set(conditions(design, 1)))
