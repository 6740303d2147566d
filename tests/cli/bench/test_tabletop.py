import json
from contextlib import closing
from datetime import date

import cv2
import pytest

from opaque_ros.cli.bench.playing import earlier_results
from opaque_ros.cli.main import main
from opaque_ros.games import load_game
from opaque_ros.perception.calibration.file import load_calibration, save_calibration
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.simulation import TICK, Simulation
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.trial import events
from tests.support.browser import keep_picture
from tests.support.painted_scenes import PaintedScene
from tests.support.running_command import running
from tests.support.visitor import Visitor

ROBOT = ("--algorithm", "opaque", "--robot-type", "confused")
SHOWN = ("red", "green", "blue", "yellow")
NAMES = ("Cherry", "lime", "Sky", "oak")


@pytest.fixture(scope="module")
def video(rig, tmp_path_factory):
    """A tower of every block is taken away, and a rendered hand stacks both players' blocks."""
    path = tmp_path_factory.mktemp("video") / "tabletop.avi"
    simulation = Simulation(rig, MujocoWorld)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))

    def film(seconds):
        """Film until the person has finished, and for this long afterwards."""
        while seconds > 0:
            if not simulation.person.busy:
                seconds -= TICK
            simulation.step()
            if frame := simulation.frame():
                writer.write(cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR))

    spares = {block.name: block.id for block in simulation.scene.blocks if block.for_person}
    for height, name in enumerate(SHOWN):
        simulation.world.carry(spares[name], rig.top_of(SHOWN[:height]))
    film(1.0)
    simulation.reset(0)
    film(4.0)
    for block in ("blue", "red", "green", "red", "yellow", "red"):
        simulation.person.stack(block)
        film(0.6)
    film(1.0)
    writer.release()
    simulation.world.close()
    return path


@pytest.mark.system
def test_one_command_leads_from_a_box_of_blocks_to_a_game_and_says_when_the_video_has_ended(
    page, rig, video, tmp_path
):
    with running("tabletop", "--camera", video, "--no-browser", *ROBOT, cwd=tmp_path) as tabletop:
        page.set_default_timeout(90_000)
        page.goto(url := tabletop.expect(r"Calibrate at (\S+)"))
        page.fill("#blocks", ", ".join(NAMES))
        page.fill("#box", " ".join(map(str, load_calibration(rig.calibration).stand.box)))
        page.keyboard.press("Enter")
        page.wait_for_selector("#game:text('the large blocks will be Sky and oak')")
        keep_picture(page, "tabletop-calibrating")
        page.click("text=Save and play")
        again = tabletop.expect("without calibrating: (.*)")

        page.wait_for_selector("#turn:text('Which robot was it?')")
        keep_picture(page, "tabletop")
        visitor = Visitor(url)
        visitor.guesses("confused")
        played = visitor.visit["endings"][0]["played"]
        assert [turn["person"] for turn in played["rounds"]] == ["Sky", "lime", "oak"]
        assert played["gains"] == [-4, -5, -4]

        page.wait_for_selector("#camera-note:text('video has ended')", state="attached")
        page.click("text=Done")
        page.wait_for_selector("#remedy:text('To play again')")
        assert page.inner_text("#detail") == "The video has ended."
        assert tabletop.poll() is None
    words = again.split()
    assert load_calibration(tmp_path / words[words.index("--calibration") + 1]).names == NAMES
    game = load_game(tmp_path / words[words.index("--game") + 1])
    assert (game.blocks_of("confused"), game.blocks_of("capable")) == (NAMES[:2], NAMES)


@pytest.mark.system
def test_two_towers_are_played_and_tallied_through_an_undo_and_dying_nodes(tmp_path, tables):
    with running(
        "tabletop", "--no-camera", *ROBOT, "--towers", 2, "--json", "--output", "day", cwd=tmp_path
    ) as tabletop:
        visitor = Visitor(tabletop.expect(r"Display: (\S+)"))
        visitor.waits_for_turn()
        assert visitor.visit["stage"] == "opening"
        visitor.taps("green")
        visitor.waits_for_turn(1)
        visitor.press("undo")
        visitor.taps("red", "blue")
        visitor.waits_for_turn(2)

        nodes = tabletop.nodes()
        nodes["trial"].kill()
        nodes["display"].kill()
        visitor.sees(lambda visit, trial: trial["pause"] and visit["pause"] == trial["pause"])
        assert visitor.visit["remedy"]["resumable"]
        visitor.sees(lambda _, trial: not trial["pause"] or visitor.press("resume", "restarted"))
        visitor.taps("red", rounds_played=2)
        visitor.guesses("confused")
        assert visitor.visit["offer"] == "showing what it can do"

        visitor.press("rival")
        visitor.taps("red", "red", "red")
        visitor.guesses("capable")
        counts = [
            (row["towers"], row["guessed_right"], row["mean_score"])
            for row in visitor.visit["tally"]
        ]
        assert (len(visitor.visit["endings"]), counts) == (2, [(1, 1, 6), (1, 0, 15)])
        visitor.press("block", "red")
        visitor.sees(
            lambda visit, _: visit["notice"] and visit["last"] and visit["stage"] == "ending"
        )
        visitor.press("again")
        towers = json.loads(tabletop.stdout.read())["towers"]
        assert tabletop.wait(60) == 0
    assert [(tower["algorithm"], tower["reward"]) for tower in towers] == [
        ("opaque", 6),
        ("transparent", 15),
    ]
    with closing(EventLog(tmp_path / "day" / "run-1" / "events.sqlite")) as log:
        kinds = [type(record.event) for record in log.read()]
    assert (kinds.count(events.TakenBack), kinds.count(events.RobotChose)) == (1, 6)
    earlier = list(earlier_results(tmp_path / "day", [tables["opaque"].game]))
    assert [(result.guessed_right, result.score) for result in earlier] == [(True, 6), (False, 15)]
    assert earlier[0].day <= date.today()


@pytest.mark.system
def test_starting_over_in_a_second_tower_leaves_the_next_visitor_nothing_of_the_first(tmp_path):
    with running("tabletop", "--no-camera", *ROBOT, cwd=tmp_path) as tabletop:
        visitor = Visitor(tabletop.expect(r"Display: (\S+)"))
        visitor.taps("red", "red", "red")
        visitor.guesses("confused")
        visitor.press("rival")
        visitor.taps("red")
        visitor.waits_for_turn(1)
        visitor.press("again")
        visitor.waits_for_turn()
        assert (visitor.visit["stage"], visitor.visit["endings"]) == ("opening", [])


@pytest.mark.system
def test_with_nobody_there_the_opening_screen_returns_and_a_stop_stays(tmp_path):
    with running("tabletop", "--no-camera", "--idle", 0.5, cwd=tmp_path) as tabletop:
        visitor = Visitor(tabletop.expect(r"Display: (\S+)"))
        visitor.waits_for_turn()
        visitor.press("stop")
        visitor.press("start")
        visitor.sees(
            lambda visit, trial: (
                (visit["stage"], trial["phase"]) == ("opening", "idle") and visit["pause"]
            )
        )
        visitor.press("resume", "node")
        visitor.sees(lambda visit, _: visit["notice"])
        assert (visitor.trial["pause"]["cause"], visitor.trial["tower"]) == ("stopped", 1)
        visitor.press("resume", "stopped")
        visitor.waits_for_turn()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--no-camera", "--camera", "1"], "does not go with"),
        (["--no-camera", "--idle", "-1"], "--idle must be 0 or more"),
        (["--no-camera", "--game", "passing"], "not for a tower game"),
        (["--calibration", "two.yaml", "--game", "tower"], "does not know the block 'blue'"),
        (["--camera", "absent.avi"], "absent.avi: No such file"),
    ],
)
def test_bad_options_give_one_message(capsys, monkeypatch, tmp_path, words, message):
    monkeypatch.chdir(tmp_path)
    save_calibration(PaintedScene().calibration(("red", "green", "red")), "two.yaml")
    assert main(["tabletop", "--json", *words]) == 2
    assert message in capsys.readouterr().err
