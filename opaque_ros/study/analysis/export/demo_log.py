"""The export's tables for a log with no study in it, such as a demo's."""

from collections.abc import Iterable

from opaque_ros.study.analysis.export.tables import ExportRow, unix_time
from opaque_ros.trial.history import LoggedEpisode
from opaque_ros.trial.state import person_level


def demo_tables(episodes: Iterable[LoggedEpisode]) -> dict[str, list[ExportRow]]:
    """The rows of each file, by its name."""
    towers: list[ExportRow] = []
    rounds: list[ExportRow] = []
    for number, logged in enumerate(episodes, 1):
        episode, moves = logged.episode, logged.episode.in_play.moves
        condition: ExportRow = {
            "tower": number,
            "algorithm": episode.table.algorithm,
            "robot_type": episode.setup.robot_type,
        }
        towers.append(
            {
                **condition,
                "human_blocks": " ".join(move.human for move in moves),
                "robot_blocks": " ".join(move.robot for move in moves),
                "reward": logged.reward,
                "guess": episode.guess,
                "complete": episode.in_play.over,
                "start_time": unix_time(logged.started),
                "guess_time": unix_time(logged.guessed),
            }
        )
        rounds += [
            {
                **condition,
                "round": index + 1,
                "human": move.human,
                "robot": move.robot,
                "gain": move.gain,
                "time": unix_time(logged.times[person_level(index)]),
                "robot_time": unix_time(logged.times[person_level(index) + 1]),
            }
            for index, move in enumerate(moves)
        ]
    return {"towers.csv": towers, "rounds.csv": rounds}
