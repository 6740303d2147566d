"""`opaque replay`: read a recording's towers afresh, and compare them with its log."""

import argparse
import json
from pathlib import Path

from tqdm import tqdm

from opaque_ros.cli.printing import Record, announce_written, print_warnings
from opaque_ros.errors import InputError
from opaque_ros.games import TowerGame, load_game
from opaque_ros.io.files import write_text
from opaque_ros.io.overwrite_guard import check_replaceable
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.recording.bag_reader import Bag, find_bags
from opaque_ros.recording.page import replay_page
from opaque_ros.recording.replay import Difference, Played, ReplayedGame, caveats, replay
from opaque_ros.recording.video import video_codec, write_video
from opaque_ros.recording.watching import Recording, open_recording, watch
from opaque_ros.text import points

_DEFAULT_OUTPUT = Path("opaque-replay.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", metavar="DIR", type=Path, help="a ROS 2 bag, or a folder of them")
    add("--calibration", type=Path, metavar="FILE", help="in place of the recorded one")
    add("--image", metavar="TOPIC", help="the camera's topic, if the bag has several")
    add("--game", default="tower", help="scores a bag that has no log (default: %(default)s)")
    add("--output", type=Path, metavar="FILE", help=f"the page (default: {_DEFAULT_OUTPUT})")
    add("--video", type=Path, metavar="FILE", help="a video with the score: .mp4 or .avi")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output or (None if arguments.json else _DEFAULT_OUTPUT)
    if arguments.video:
        video_codec(arguments.video)
    for path in filter(None, (output, arguments.video)):
        check_replaceable(path)
    default_game = load_game(arguments.game)
    if not isinstance(default_game, TowerGame):
        raise InputError(f"--game {arguments.game}: this is not a tower game")

    recordings, unreadable = _open_recordings(arguments)
    if arguments.video and not any(recording.topic for recording in recordings):
        raise InputError(f"{arguments.recording} holds no frames, so there can be no video")
    for recording in recordings:
        name = recording.bag.path.name
        watch(recording, tqdm(recording.frames(), name, unit=" frames", leave=False, disable=None))
    games = replay(recordings, default_game)
    notes = [caveat for recording in recordings for caveat in caveats(recording)]
    warnings = print_warnings(*unreadable, *notes)

    print(json.dumps(_as_json(games, warnings)) if arguments.json else _as_text(games))
    if output:
        page = replay_page(arguments.recording.resolve().name, recordings, games, warnings)
        write_text(output, page, private=True)
        announce_written("the page", output)
    if arguments.video:
        write_video(recordings, games, arguments.video)
        announce_written("the video", arguments.video)


def _open_recordings(arguments: argparse.Namespace) -> tuple[list[Recording], list[str]]:
    """The bags that can be replayed, oldest first, and why each other one cannot."""
    calibration = load_calibration(arguments.calibration) if arguments.calibration else None
    recordings, unreadable = [], []
    for path in find_bags(arguments.recording):
        try:
            recordings.append(open_recording(Bag(path), calibration, arguments.image))
        except InputError as error:
            unreadable.append(str(error))
    if not recordings:
        raise InputError(unreadable[0])
    return sorted(recordings, key=lambda recording: recording.start), unreadable


def _as_json(games: list[ReplayedGame], warnings: list[str]) -> Record:
    """`towers` are those read from frames, and `unread` the games that only the log has."""
    towers: list[Record] = []
    unread: list[Record] = []
    differences: list[Record] = []
    for game in games:
        found = {
            **_played(game.played),
            "unfinished": game.unfinished,
            "time": game.start,
            "bag": str(game.recording.bag.path),
        }
        if game.seen:
            differences += [_difference(len(towers), differing) for differing in game.differences]
            towers.append(found | {"logged": game.logged and _played(game.logged)})
        else:
            unread.append(found)
    return {"towers": towers, "differences": differences, "unread": unread, "warnings": warnings}


def _played(played: Played) -> dict[str, object]:
    return {"human_blocks": played.human, "robot_blocks": played.robot, "reward": played.reward}


def _difference(tower: int, difference: Difference) -> Record:
    return {
        "tower": tower,
        "step": difference.round - 1,
        "player": difference.player,
        "logged": difference.logged,
        "seen": difference.seen,
        "lasting": difference.lasting,
        "time": difference.moment.time,
    }


def _as_text(games: list[ReplayedGame]) -> str:
    lines = []
    for number, game in enumerate(games, 1):
        played = game.played
        score = "a block is not in the game" if played.reward is None else points(played.reward)
        human, robot = (", ".join(blocks) or "nothing" for blocks in (played.human, played.robot))
        ending = ", unfinished" if game.unfinished else ""
        lines.append(f"Game {number}: person {human}; robot {robot}; {score}{ending}")
        lines += [f"  {difference}" for difference in game.differences]
        if game.seen and game.log and not game.differences:
            lines.append("  The frames agree with the log.")
        elif game.log and game.log.episode.plane:
            lines.append("  A game in a plane has no blocks to read, so these are the log's moves.")
    return "\n".join(lines) or "No game was found."
