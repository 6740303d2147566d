"""Finds a pilot's games and belief probes in a study's store."""

from pathlib import Path

from opaque_ros.people.game_view import RecordedMove
from opaque_ros.study.piloting.records import PilotRecords, RecordedGame, parse_outcome
from opaque_ros.study.protocol.questions import ProbeKind
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.roster import read_roster


def read_store_records(path: Path) -> PilotRecords:
    """Return the games of the participants who finished and whom the protocol does not exclude."""
    roster = pseudonymised(read_roster(path))
    records = PilotRecords(simulated=roster.simulated)
    for participant in roster.participants.values():
        if participant.status is not Status.FINISHED:
            records.excluded[participant.id] = participant.status.value
        elif reason := participant.exclusion(roster.plan.protocol.exclude):
            records.excluded[participant.id] = reason
        else:
            records.games += _games_of(participant, path)
    return records


def _games_of(participant: Participant, path: Path) -> list[RecordedGame]:
    games = {}
    for _, play, played in participant.plays():
        games[play.number] = RecordedGame(
            location=f"{path}: game {play.number} of {participant.id}",
            participant=participant.id,
            number=play.number,
            task=play.task,
            robot_type=play.robot_type,
            moves=[
                RecordedMove(move.human, move.robot, parse_outcome(move.outcome))
                for move in played.moves
            ],
            reward=played.reward,
        )
    for response in participant.responses():
        if response.moves_before is None:
            continue
        play, _ = response.games[0]
        if play.number not in games:
            continue
        for question in response.form.questions:
            if question.probe not in (None, ProbeKind.GUESS):
                shares = question.shares(response.answers[question.id])
                games[play.number].probes.append((response.moves_before, shares))
    return list(games.values())
