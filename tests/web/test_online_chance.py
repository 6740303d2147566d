import csv
from contextlib import closing
from pathlib import Path

import pytest

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.steps import Play
from opaque_ros.study.session.rehearsal import KNOWING_KINDS, rehearse
from opaque_ros.study.session.study import next_move
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster
from opaque_ros.web import online
from tests.support.accessibility import assert_accessible
from tests.support.browser import UNPACK_PICTURE, fill_form, is_loaded, keep_picture
from tests.support.online_site import LINK, Site, drive

EXAMPLE = Path(__file__).parents[2] / "examples" / "chance-study.yaml"

LADDER = """
from opaque_ros.games import RobotType, TowerGame
from opaque_ros.games.builtin.tower import Block, Size, TowerReward

class Ladder(TowerGame):
    def move(self, state, human, robot):
        return (state or 0) + 1

    def human_can(self, state):
        return ["<b>oak"] if state else self.human_actions

    def over(self, state):
        return state == 2

    def state_in_words(self, state):
        return f"<i>{state or 0} rungs"

    def draw(self, sketch, state):
        sketch.text(160, 120, f"<script>{state or 0}")

def make_game():
    blocks = Block("<b>oak", Size.SMALL), Block("pine", Size.LARGE)
    types = RobotType("weak", 0.5, ("<b>oak",)), RobotType("strong", 0.5, ("<b>oak", "pine"))
    return Ladder(steps=5, blocks=blocks, rewards=TowerReward(5, -5, 1), robot_types=types)
"""


@pytest.fixture(scope="module")
def plan():
    return load_plan(str(EXAMPLE))


def ladder_protocol(folder, kind="driving"):
    (folder / "ladder.py").write_text(LADDER)
    head, _, rest = EXAMPLE.read_text().partition("tasks:")
    tasks = "tasks: {ladder: {game: 'ladder.py:make_game'}}\nrequire:"
    (folder / "study.yaml").write_text(
        head.replace("driving", kind) + tasks + rest.partition("require:")[2]
    )
    return str(folder / "study.yaml")


def test_outcomes_follow_the_types_chances_and_asking_again_changes_none(plan):
    play = Play("handover", "opaque", "clumsy", 1)
    first, again = (
        [next_move(plan, play, [], "receive", seat).outcome for seat in range(400)]
        for _ in range(2)
    )
    assert first == again
    assert first.count("[2, -1.0]") / 400 == pytest.approx(0.2, abs=0.06)


def test_a_reopened_store_replays_and_exports_the_logged_outcomes(plan, tmp_path):
    with closing(EventLog(tmp_path / "store.sqlite", durable=False)) as log:
        rehearse(log, plan, 3, KNOWING_KINDS, seed=1)
    roster = read_roster(tmp_path / "store.sqlite")
    plays = [
        (play, done) for person in roster.participants.values() for _, play, done in person.plays()
    ]
    assert all(
        roster.plan.begin(play).replaying(done.moves).moves == done.moves for play, done in plays
    )
    assert min(len(done.moves) for play, done in plays if play.task == "handover") == 2
    export_study(roster, tmp_path)
    with (tmp_path / "rounds.csv").open(encoding="utf-8-sig") as file:
        dropped = {
            float(row["gain"]) for row in csv.DictReader(file) if "dropped" in row["outcome"]
        }
    assert dropped
    assert dropped <= {-5, -4}


def test_a_game_of_chance_is_played_to_its_end_in_a_browser(page, plan, tmp_path, monkeypatch):
    monkeypatch.setattr(online, "REQUESTS_A_SECOND", 1000)
    with closing(Site(tmp_path / "online.sqlite", plan)) as site:
        page.goto(site.url + LINK)
        fill_form(page)
        fill_form(page)
        for number in range(1, 6):
            page.wait_for_selector(f"#title:text('Game {number} of 8')")
            page.wait_for_selector("#moves button")
            if number == 1:
                assert_accessible(page)
            while page.is_visible("#moves"):
                drive(page, page.locator("#moves button").last.click)
                keep_picture(page, f"chance-{number}-{page.locator('#history tr').count() - 1}")
            done = site.participant().results[-1]
            assert page.inner_text("#points") == f"{done.reward:g}".replace("-", "−")
            assert page.locator("#history tr").count() == len(done.moves) + 1
            page.set_viewport_size({"width": 390, "height": 750})
            fill_form(page)


def test_a_game_draws_itself_its_words_stay_text_and_an_only_move_is_no_choice(page, tmp_path):
    with closing(Site(tmp_path / "online.sqlite", load_plan(ladder_protocol(tmp_path)))) as site:
        page.goto(site.url + LINK)
        fill_form(page)
        fill_form(page)
        page.wait_for_selector("#moves button")
        page.clock.install(time=0)
        page.clock.pause_at(1000)
        drive(page, page.locator("#moves button", has_text="pine").click)
        assert page.inner_text(".state") == "<i>1 rungs"
        assert "Your only move is <b>oak" in page.inner_text("#moves")
        assert page.locator("#moves button").count() == 0
        assert is_loaded(page.get_by_alt_text("<i>1 rungs"))
        keep_picture(page, "own-game-forced")
        page.evaluate(UNPACK_PICTURE)
        assert page.locator("#scene text").all_text_contents() == ["<script>1"]
        drive(page, lambda: page.clock.run_for(1000))
        assert page.inner_text("#move") == "Game complete"
        export_study(read_roster(site.path), tmp_path)
    with (tmp_path / "rounds.csv").open(encoding="utf-8-sig") as file:
        timed = [(row["clock"], bool(row["seconds"])) for row in csv.DictReader(file)]
    assert timed == [("browser", True), ("forced", False)]


def test_a_bench_refuses_a_subclass_and_a_failing_grasp_before_anyone_enrols(tmp_path):
    with pytest.raises(InputError, match="Ladder is a subclass of TowerGame"):
        load_plan(protocol := ladder_protocol(tmp_path, "towers"))
    slippery = EXAMPLE.with_name("slippery-tower.yaml")
    Path(protocol).write_text(
        Path(protocol).read_text().replace("ladder.py:make_game", str(slippery))
    )
    with pytest.raises(InputError, match="a grasp can fail by chance"):
        load_plan(protocol)
