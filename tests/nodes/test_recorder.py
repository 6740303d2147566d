"""The recorder beside a tabletop with no camera. tests/cli/bench/test_demo.py records an arm."""

import resource
import shutil
from pathlib import Path

import psutil
import pytest
from rcl_interfaces.srv import ListParameters

from opaque_ros.errors import InputError
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import tabletop_nodes, with_recorder
from opaque_ros.nodes.clients.episodes import rounds_scored, start_episode
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.recorder import check_room
from opaque_ros.recording.bag_reader import Bag
from opaque_ros.recording.contents import EVENTS
from opaque_ros.recording.watching import open_recording
from tests.support.live_rig import table_path


def logged_blocks(bag):
    try:
        episodes = open_recording(Bag(bag), None, None).episodes
    except InputError:  # It is yet to be flushed.
        return ()
    return episodes[-1].episode.moves if episodes else ()


def play_round(client, block):
    rounds = rounds_scored(client)
    client.request(messages.TapBlock, block)
    client.request(messages.TapBlock, "red")
    client.wait("the score", lambda: rounds_scored(client) > rounds)


@pytest.mark.system
def test_a_game_outlasts_a_killed_recorder_and_a_full_disk_and_so_does_its_bag(tmp_path):
    nodes = tabletop_nodes(None, "0", tmp_path / "events.sqlite", {"port": 0})
    nodes = with_recorder(nodes, tmp_path / "bags")
    nodes["trial"] |= {"watchdog_clock": "never"}
    with local_rig(nodes, tmp_path, on_restart=print) as (client, processes):
        statuses = []
        client.node.subscribe(messages.RECORDER_STATUS, statuses.append)
        start_episode(client, table_path("opaque"), "capable")
        play_round(client, "blue")
        client.wait("a bag", lambda: statuses and statuses[-1].bag)
        bag = Path(statuses[-1].bag)
        client.wait("the round in the bag", lambda: logged_blocks(bag) == ("blue", "red"))

        processes.running["recorder"].kill()
        play_round(client, "green")
        second = Path(f"{bag}-part2")
        client.wait("the next part", lambda: len(logged_blocks(second)) == 4)

        # From here on, no file of the recorder's can grow.
        limit = next(second.glob("*.mcap")).stat().st_size + 20_000
        psutil.Process(processes.running["recorder"].pid).rlimit(
            resource.RLIMIT_FSIZE, (limit,) * 2
        )
        client.wait("the operator to be told", lambda: "has ended" in statuses[-1].problem)
        play_round(client, "red")

        for name in ("trial", "guard", "scoring", "display", "recorder"):
            service = client.node.create_client(ListParameters, f"{name}/list_parameters")
            client.wait(f"the parameters of {name}", service.service_is_ready)
            client.wait(name, service.call_async(ListParameters.Request()).done)
    assert (logged_blocks(bag), len(logged_blocks(second))) == (("blue", "red"), 4)
    for unindexed in bag, second:
        in_order = list(Bag(unindexed).messages())
        assert in_order == sorted(in_order, key=lambda message: message.time)
        events = [message for message in in_order if message.topic == EVENTS]
        assert events == list(Bag(unindexed).messages([EVENTS]))


def test_recording_leaves_room_for_the_store(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=150_000_000))
    check_room(tmp_path, store=Path("/proc/on-another-disk.sqlite"))
    with pytest.raises(OSError, match="nearly full, with 150 MB left"):
        check_room(tmp_path, store=tmp_path / "study.sqlite")
