import re
from pathlib import Path

import pytest

from opaque_ros.errors import InputError
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.schedule import seats_to_balance
from tests.support.protocols import HINT, HINTED, custom_plan, form

GUIDE = Path(__file__).parents[3] / "docs" / "guides" / "study.md"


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


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"policies": {"a": {"kind": "sly"}}},
            r"policies\.a\.kind.*opaque, transparent, hidden_for, shown_by, table, script, random",
        ),
        (
            {"policies": {"a": {"kind": "script", "script": ["blue"] * 3}}},
            r"policies\.a.*confused.*only red, green",
        ),
        (
            {"factors": {"robot_type": {"levels": ["clever"]}}},
            r"factors\.robot_type.*confused, capable",
        ),
        (
            {"factors": {"lenght": {"levels": [2, 3]}}},
            r"factors\.lenght.*policy, robot_type, task, length",
        ),
        (
            {"factors": {"length": [2, 3]}},
            r"factors\.length: .*the keys are levels, between, order, texts",
        ),
        (
            {**HINTED, "forms": [form("end", id="Hint")]},
            r"factors\.hint: forms\[0\]\.questions\[0\] is a question",
        ),
        ({"forms": [form("end", id="")]}, r"forms\[0\]\.questions\[0\]: id"),
        ({"factors": HINT}, r"factors\.hint: it changes nothing"),
        (
            {"factors": HINT, "texts": {"instructions": "{hint}", "debrief": "{hnit}{hints}"}},
            r"texts\.debrief.*hint",
        ),
        (
            {"texts": {"instructions": "It is {policy}."}},
            r"texts\.instructions: \{policy\} has no one level",
        ),
        ({"forms": [form("later")]}, r"forms\[0\]\.when.*after_game"),
        (
            {"forms": [form("between_moves") | {"after_moves": [3]}]},
            r"forms\[0\]: after_moves: move 3",
        ),
        ({"forms": [{"when": "end", "scales": ["trust"]}]}, r"forms\[0\].*trust"),
        (
            {"forms": [form("end", picture="gone.png")]},
            r"forms\[0\]\.questions\[0\]\.picture.*gone\.png",
        ),
        (
            {"texts": {"debrief": "![Arm](https://example.org/arm.png)"}},
            r"texts\.debrief.*beside the protocol",
        ),
        ({"exclude": {"failed_checks": 1}}, r"exclude\.failed_checks: there is no attention check"),
        ({"words": {"contineu": "On"}}, r"contineu.*continue"),
        ({"words": {"move_of": "{n}"}}, r"words\.move_of.*\{number\}, \{count\}"),
        ({"names": {"purple": "Lila"}}, r"purple.*red"),
    ],
)
def test_a_mistake_names_its_key_and_the_choices(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        custom_plan(tmp_path, **keys)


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


def test_the_guides_protocol_is_the_design_that_it_describes(tmp_path):
    protocol = re.search(r"```yaml\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    (tmp_path / "framing.yaml").write_text(protocol)
    design = load_plan(str(tmp_path / "framing.yaml")).design
    assert (design.within, design.between) == (("policy", "robot_type"), ("framing",))
    assert seats_to_balance(design) == 12
