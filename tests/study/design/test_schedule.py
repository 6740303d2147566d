import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.schedule import balanced_order, williams_rows
from opaque_ros.study.design.steps import Form, Play, Purpose


def plays(plan, seat):
    return [step for step in agenda(plan, seat) if isinstance(step, Play) and step.number]


@given(count=st.integers(2, 7), block=st.integers(0, 50), seed=st.integers())
def test_each_block_of_seats_balances_position_and_succession(count, block, seed):
    size = williams_rows(count)
    rows = [balanced_order(range(count), size * block + seat, seed) for seat in range(size)]
    positions = Counter(pair for row in rows for pair in enumerate(row))
    successions = Counter(pair for row in rows for pair in itertools.pairwise(row))
    assert (len(positions), len(successions)) == (count * count, count * (count - 1))
    assert len(set(positions.values())) == len(set(successions.values())) == 1


def test_the_tower_study_is_a_practice_and_four_balanced_pairs(plans):
    schedules = [plays(plans["towers"], seat) for seat in range(4)]
    for towers in schedules:
        pairs = list(zip(towers[::2], towers[1::2], strict=True))
        assert all(
            one.robot_type == other.robot_type and one.algorithm != other.algorithm
            for one, other in pairs
        )
        assert len({(one.robot_type, one.algorithm) for one, _ in pairs}) == len(pairs) == 4
    assert len({(towers[0].algorithm, towers[0].robot_type) for towers in schedules}) == 4
    kinds = [
        step.purpose.value if isinstance(step, Form) else step.number
        for step in agenda(plans["towers"], 0)
    ]
    assert kinds[:9] == [
        "consent",
        "instructions",
        "demographics",
        0,
        1,
        "guess",
        2,
        "guess",
        "preference",
    ]


def test_half_of_the_seats_start_each_scene_with_the_opaque_driver(plans):
    schedules = [plays(plans["driving"], seat) for seat in range(12)]
    assert all(
        len({(each.task, each.algorithm, each.robot_type) for each in own}) == len(own) == 12
        for own in schedules
    )
    assert set(
        Counter((each.task, each.algorithm) for own in schedules for each in own[::4]).values()
    ) == {6}
    assert len(plays(plans["horizons"], 0)) == 24


def test_the_trust_study_gives_each_seat_one_exposure_and_both_policies(plans):
    forms = [
        [step for step in agenda(plans["trust"], seat) if isinstance(step, Form)]
        for seat in range(6)
    ]
    shown = [
        [(form.exposure, form.policy) for form in own if form.purpose is Purpose.EXPOSURE]
        for own in forms
    ]
    assert len({first for first, _ in shown}) == 6
    assert all(first[0] == second[0] and first[1] != second[1] for first, second in shown)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (
            "driving",
            "opaque: rationally_opaque",
            "opaque: fully_opaque",
            "tasks.passing: .*must be fully_opaque",
        ),
        ("towers", "transparent: not_opaque", "transparent: fully_opaque", "but it is not_opaque"),
        (
            "towers",
            "[green, blue, green]",
            "[red, red, red]",
            "blocks of the opaque confused robot",
        ),
        ("towers", "[green, blue, green]", "[green, pink, green]", "unknown practice block 'pink'"),
        ("towers", "supervised: false", "supervised: true", "needs `blinded: false`"),
        ("towers", "bonus_over:", "bonus_ovr:", "pay: unknown key 'bonus_ovr'"),
        ("driving", "correct: Only go forward", "correct: Fly", "unknown correct answer 'Fly'"),
        ("driving", "finished: {}", "finished: {url: 'javascript:1'}", "url must start with https"),
    ],
)
def test_a_protocol_that_cannot_run_as_written_is_refused(edited_plan, name, old, new, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        edited_plan(name, old, new)


def test_a_table_edited_after_solving_cannot_claim_its_old_verdicts(edited_plan, tables, tmp_path):
    for name, table in tables.items():
        (tmp_path / f"{name}.json").write_text(table.to_json())
    change = ("{game: tower}", "{tables: {opaque: opaque.json, transparent: transparent.json}}")
    assert edited_plan("towers", *change).tables["tower"]["opaque"].verdicts.fully_opaque
    (tmp_path / "opaque.json").write_text(
        tables["opaque"].to_json().replace('"capable": "red"', '"capable": "blue"', 1)
    )
    with pytest.raises(InputError, match=r"opaque\.json was edited"):
        edited_plan("towers", *change)


CHOICES = "[Woman, Man, Another gender, Prefer not to say]"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            CHOICES,
            "[Under $10,000, $10,000 or more]",
            "the comma in Under .10,000 splits it in two; quote",
        ),
        (CHOICES, "[Under $1,500,More]", "quote the text"),
        (CHOICES, "[1,5 hours, 2,5 hours]", "the comma in 1,5 hours"),
        ("[18, 120]", "[17,5, 120]", "write a decimal with a point"),
        ("bonus: 0.5", "bonus: 0,50", "the comma in 0,50"),
        ("repeats: 1", "repeats: 1,0", "with a decimal point and no comma"),
    ],
)
def test_a_numbers_own_comma_is_never_taken_for_a_separator(edited_plan, old, new, message):
    with pytest.raises(InputError, match=message):
        edited_plan("towers", old, new)


@pytest.mark.parametrize(
    ("listed", "count"),
    [("[1,2,3]", 3), ("[0-99,100-199]", 2), ("[0.5,1.5, 2.5]", 3), ('["$10,000", "1,5"]', 2)],
)
def test_a_list_typed_without_spaces_or_with_quotes_is_read_as_typed(edited_plan, listed, count):
    assert len(edited_plan("towers", CHOICES, listed).protocol.demographics[1].choices) == count
