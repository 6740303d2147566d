"""The operator's console in a browser, against the simulated arm."""

import pytest

from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.common.messages import CONSOLE_ADDRESS, CauseMishap, SimulatedFault
from opaque_ros.study.store.roster import read_roster
from opaque_ros.web.tokens import operator_token
from tests.cli.studies.test_bench import edited_towers, seat_midway
from tests.support.browser import keep_picture, open_screens
from tests.support.patient_rig import patient_rig

pytestmark = pytest.mark.system

SUPERVISED = {
    "blinded: true": "blinded: false",
    "supervised: false": "supervised: true",
    "[green, blue, green]": "[]",
}


@pytest.fixture
def bench(page, tmp_path):
    """The console's tab and a client, for a supervised study whose first tower has begun."""
    store, rig = tmp_path / "day.sqlite", patient_rig(tmp_path, tool_speed=0.5, tool_acceleration=3)
    protocol = edited_towers(tmp_path, SUPERVISED)
    seat_midway(store, protocol, "007", towers_built=0)
    trial = {"protocol": str(protocol), "console_port": 0}
    nodes = simulated_nodes(rig, store, {"speed": 6.0}, {}, {"port": 0}, trial)
    with local_rig(nodes, tmp_path) as (client, _):
        addresses = []
        client.node.subscribe(CONSOLE_ADDRESS, addresses.append)
        client.wait("the console to start", lambda: addresses, 180)
        console = open_screens(
            page, client.display_url, f"{addresses[0].url}#{operator_token(store)}"
        )
        console.click("#start")
        yield console, client


def test_a_supervisor_chooses_places_a_missed_block_by_hand_and_retries_the_next_grasp(
    page, bench, tmp_path
):
    console, client = bench

    def miss_the_grasp(block):
        page.wait_for_selector("#turn:text('The robot is choosing')")
        console.click(f"#choices button:has-text('{block}')")
        page.wait_for_selector("#turn:text('Your turn')")
        console.click("#stacks button:text('red')")
        console.wait_for_selector("#retry:enabled")
        page.wait_for_selector("#turn:text('Paused')")

    def wait_until_standing(*blocks):
        client.wait(
            "the blocks",
            lambda: client.truth.standing == blocks and not client.truth.person_busy,
            180,
        )

    client.request(CauseMishap, SimulatedFault.EMPTY_SUPPLY)
    miss_the_grasp("green")
    keep_picture(console, "console-grasp")
    console.click("#by-hand")
    console.click("#resume")
    console.wait_for_selector("#asked:has-text('green')")
    page.wait_for_selector("#turn:text('The robot picks green')")
    keep_picture(console, "console-by-hand")
    console.click("#stacks button:text('green')")
    console.wait_for_selector("#score:text-is('Score: −5 (−5)')")

    miss_the_grasp("red")
    # Restocking a simulated bench takes the tower down too, so it is built up again.
    console.click("#clear")
    tower = ("red", "green", "red")
    for height, block in enumerate(tower):
        wait_until_standing(*tower[:height])
        console.click(f"#stacks button:text('{block}')")
    wait_until_standing(*tower)
    console.click("#retry")
    page.wait_for_selector("#score:text-is('0')")
    wait_until_standing(*tower, "red")

    roster = read_roster(tmp_path / "day.sqlite")
    causes = [pause.cause.value for _, pause in roster.participants["007"].faults]
    assert causes == ["grasp", "grasp"]
    assert roster.trial.episode.moves == ("red", "green", "red", "red")
    assert roster.trial.episode.takeovers[:1] == (0,)
