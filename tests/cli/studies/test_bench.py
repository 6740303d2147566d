import json
from contextlib import closing

import pytest

from opaque_ros.cli.main import main
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.steps import Play
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from tests.support.bench_session import rewards, until
from tests.support.browser import agree, enrol, fill_form, keep_picture, open_screens
from tests.support.patient_rig import patient_rig
from tests.support.running_command import running

pytestmark = [pytest.mark.system, pytest.mark.browser]

PORTS = ("--port", 0, "--console-port", 0)


def addresses(study):
    return study.expect(r"screen: (\S+)"), study.expect(r"console: (\S+)")


def resume(console):
    """A restarted node may be heard of before it is ready, and Resume is refused until it is."""
    for _ in range(60):
        if not console.is_enabled("#resume"):
            return
        console.wait_for_selector("#nodes .ill", state="detached")
        console.dispatch_event("#resume", "click")
        console.wait_for_timeout(1000)
    raise AssertionError("the trial did not resume")


def post_command(console, command, headers):
    url = console.url + "command"
    return console.request.post(url, data=json.dumps(command), headers=headers).status


def edited_towers(folder, changes):
    protocol = folder / "mine.yaml"
    assert main(["study", "new", "--output", str(protocol)]) == 0
    for old, new in changes.items():
        assert old in protocol.read_text()
        protocol.write_text(protocol.read_text().replace(old, new))
    return protocol


def seat_midway(store, protocol, participant_id, towers_built):
    """Without hardware, take a participant to where their next tower is due."""
    with closing(EventLog(store)) as log:
        session = BenchSession(log, load_plan(str(protocol)))
        session.enrol(participant_id, simulated=True)
        until(session, lambda: len(rewards(session)) == towers_built)
        until(session, lambda: isinstance(session.participant.step, Play))


def stack_red(page, console):
    console.click("#clear")
    console.click("#start")
    page.wait_for_selector("#progress:text('Round 1 of 1')")
    page.wait_for_selector("#turn:text('Your turn')")
    console.click("#stacks button:text('red')")


def test_against_the_simulated_arm_one_participant_finishes_and_the_next_practises(page, tmp_path):
    """Between them they meet every step of the protocol.

    Each tower has one round, as a round takes the arm ten seconds. The nodes' own tests build
    taller ones.
    """
    short = {
        "game: tower}": "game: tower, steps: 1}",
        "[green, blue, green]": "[blue]",
        "over: 10": "over: 0",
    }
    protocol = edited_towers(tmp_path, short)
    seat_midway(tmp_path / "day.sqlite", protocol, "006", towers_built=6)
    rig = patient_rig(tmp_path, heartbeat=3.0, tool_speed=0.5, tool_acceleration=3)
    bench = ("--simulator", "mujoco", "--rig", rig, "--speed", 6)
    with running(
        "study", "run", protocol, "--store", "day.sqlite", *bench, *PORTS, cwd=tmp_path
    ) as study:
        console = open_screens(page, *addresses(study))
        for forms in (1, 2):
            stack_red(page, console)
            if forms == 1:
                page.wait_for_selector("#turn:text('Robot’s turn')")
                study.nodes()["arm"].kill()
                console.wait_for_selector("#paused:has-text('arm node')")
                keep_picture(console, "console")
                resume(console)
            page.wait_for_selector("#turn:text('Your guess')")
            for _ in range(forms):
                keep_picture(page, "form-after")
                fill_form(page, "5")
        page.wait_for_selector("#sheet :text('You have earned 13.00 USD')")
        console.click("#close")
        page.wait_for_selector("#sheet :text('Welcome')")

        enrol(page, console)
        stack_red(page, console)
        page.wait_for_selector("#turn:text('Tower complete')")

    participant, newcomer = read_roster(tmp_path / "day.sqlite").participants.values()
    assert (participant.status, newcomer.enrolment.simulated) == (Status.FINISHED, True)
    assert sorted(result.reward for _, _, result in participant.plays()) == [-4] * 2 + [5] * 6
    assert [pause.cause.value for _, pause in participant.faults] == ["node"]


def test_on_a_tabletop_the_operator_reviews_supervises_and_steps_in_behind_a_token(page, tmp_path):
    supervised = {"blinded: true": "blinded: false", "supervised: false": "supervised: true"}
    protocol = edited_towers(tmp_path, {**supervised, "[green, blue, green]": "[]"})
    store = tmp_path / "day.sqlite"

    options = "--store", "day.sqlite", "--no-camera", "--record", "bags", *PORTS
    with running("study", "run", protocol, *options, cwd=tmp_path) as study:
        console = open_screens(page, *addresses(study))
        authorised = {"Authorization": f"Bearer {console.evaluate('sessionStorage.token')}"}
        stop, stale = {"action": "stop"}, {"action": "pause", "meant_for": "an earlier state"}
        assert post_command(console, stop, {}) == 401
        assert post_command(console, stop, authorised | {"Origin": "https://example.org"}) == 403
        assert post_command(console, stale, authorised) == 400
        assert main(["study", "run", str(protocol), "--store", str(store), "--no-camera"]) == 2

        for verdict, standing in (("decline", "declined"), ("approve", "approved")):
            console.click("#policies tr:first-child button")
            console.frame_locator("iframe >> nth=0").locator("img").first.wait_for()
            console.fill("#state", "the first round")
            console.click("#mark")
            keep_picture(console, "review")
            console.click(f"button[value={verdict}]")
            console.wait_for_selector(f"#policies td:text('{standing}')")

        enrol(page, console)
        console.click("#start")
        page.wait_for_selector("#turn:text('The robot is choosing')")
        assert page.is_hidden("#view")
        console.wait_for_selector("#choices button")
        keep_picture(console, "supervised")
        console.click("#choices button:has-text('green')")
        console.click("#person-blocks button:text('red')")
        page.wait_for_selector("#turn:text('The robot picks green')")
        console.click("#confirm")
        page.wait_for_selector("#score:text-is('−5')")
        console.wait_for_selector("#tower :text('green')")
        console.select_option("#corrected", "green")
        console.click("#correct")
        agree(console, "my slip")
        page.wait_for_selector("#score:text-is('5')")
        console.click("#pause")
        page.wait_for_selector("#turn:text('Paused')")
        console.click("#resume")
        console.click("#policies tr:first-child button")
        console.wait_for_selector("#review[open]")
        for halt in (lambda: console.click("#stop"), lambda: console.keyboard.press("Escape")):
            page.wait_for_selector("#turn:text('The robot is choosing')")
            halt()
            page.wait_for_selector("#turn:text('Stopped')")
            console.wait_for_selector("#paused:has-text('stopped')")
            console.click("#resume")
        console.click("#review button:text('Cancel')")
        console.fill("#note", "<b>calm</b>")
        console.click("#add-note")
        console.wait_for_selector("#notes li:text('<b>calm</b>')")
        console.click("#void")
        agree(console, "fire drill")
        console.wait_for_selector("#start")
        assert main(["study", "withdraw", str(store), "007", "--yes"]) == 2

    assert [reason for _, reason in read_roster(store).participants["007"].voided] == ["fire drill"]
    (bag,) = (tmp_path / "bags").iterdir()
    assert bag.name.startswith("007-")
    assert b"my slip" in next(bag.glob("*.mcap")).read_bytes()
    assert main(["study", "withdraw", str(store), "007", "--yes"]) == 0
    assert not bag.exists()
    assert not read_roster(store).participants
