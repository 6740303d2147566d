"""Writes a study as tidy CSV files, with a codebook."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros.study.analysis.results import observations
from opaque_ros.study.design.agenda import Form
from opaque_ros.study.design.protocol import Kind
from opaque_ros.study.storage.roster import Roster

_Row = dict[str, object]

_MEANINGS = {
    "participant": "The pseudonymous id. Import this column as text, or a spreadsheet will turn 007 into 7.",
    "simulated": "true when the participant was simulated, or the bench was.",
    "seat": "The row of the schedule, from 0. A replacement has a dropout's.",
    "status": "active, finished, declined, screened out or dropped out.",
    "recruitment": "The other parameters of the recruiting link, as name=value.",
    "notes": "The operator's notes.",
    "tower": "The tower's number for this participant, from 1. Voided and practice towers are left out.",
    "drive": "The drive's number for this participant, from 1.",
    "task": "The protocol's name for the scene.",
    "algorithm": "opaque or transparent.",
    "robot_type": "The robot's true type.",
    "round": "The round or move, from 1.",
    "human": "The participant's block or move.",
    "robot": "The robot's block or move.",
    "gain": "Points won or lost in this round.",
    "takeover": "true when a supervisor overruled the policy.",
    "entered": "The operator's reason, when they entered or corrected a block of this round.",
    "human_blocks": "The participant's blocks, in order.",
    "robot_blocks": "The robot's blocks, in order.",
    "reward": "Points in all.",
    "reward_scaled": "The reward from 0, the lowest score that the rules allow, to 1, the highest.",
    "guess": "The type that the participant guessed.",
    "preference_for_opaque": "The pair's rating, recoded: 1 favours the transparent robot and 7 the opaque.",
    "preference": "The rating of this drive, from 1 to 7.",
    "takeovers": "How many rounds a supervisor overruled.",
    "steps_alike": "Steps in which both algorithms act alike, given this drive's human moves and robot type.",
    "step": "The position in the participant's agenda, from 0.",
    "form": "Which form asked it. A preference is as given here, and not recoded.",
    "exposure": "In a trust study: critical, random or rollout.",
    "policy": "In a trust study: the protocol's first or second briefing.",
    "question": "The question's id.",
    "answer": "As given. Text that a spreadsheet could run as a formula has an apostrophe in front, in every file.",
    "cause": "Why the tower paused, or voided.",
    "detail": "What the screen said, or the operator's reason.",
    "base": "The base pay.",
    "bonus": "The bonuses earned.",
    "total": "Base and bonus.",
    "currency": "The protocol's currency.",
}


def export(roster: Roster, folder: Path) -> list[Path]:
    """Write every table that has rows, and codebook.csv. Incomplete participants are in them too."""
    game = "tower" if roster.plan.protocol.kind is Kind.TOWERS else "drive"
    simulated = any(participant.enrolment.simulated for participant in roster.participants.values())
    tables = {
        "participants": _participants(roster),
        f"{game}s": _games(roster, game),
        "rounds": _rounds(roster, game),
        "answers": _answers(roster),
        "faults": _faults(roster),
        "payments": _payments(roster),
    }
    files = {f"{name}.csv": [row | {"simulated": simulated} for row in rows] for name, rows in tables.items()}
    files["codebook.csv"] = [
        {"file": name, "column": column, "meaning": _MEANINGS[column]}
        for name, rows in files.items()
        for column in (rows[0] if rows else ())
    ]
    for name, rows in files.items():
        if rows:
            write_text(folder / name, _csv(rows))
        elif (folder / name).exists():
            write_text(folder / name, "")  # An earlier export may hold someone who has since withdrawn.
    return [folder / name for name, rows in files.items() if rows]


def _participants(roster: Roster) -> Iterator[_Row]:
    for each in roster.participants.values():
        link = " ".join(f"{name}={value}" for name, value in each.enrolment.recruitment.items())
        seat, notes = each.enrolment.seat, " | ".join(each.notes)
        yield {"participant": each.id, "seat": seat, "status": each.status.value, "recruitment": link, "notes": notes}


def _games(roster: Roster, game: str) -> Iterator[_Row]:
    everyone = roster.participants.values()
    played = (done.moves for participant in everyone for _, _, done in participant.plays())
    for row, moves in zip(observations(roster, everyone), played, strict=True):
        condition = {"participant": row.participant, game: row.number, "algorithm": row.algorithm}
        outcome = {"robot_type": row.robot_type, "reward": row.reward, "reward_scaled": row.scaled}
        if game == "drive":
            yield {
                **condition,
                "task": row.task,
                **outcome,
                "preference": row.preference,
                "steps_alike": row.steps_alike,
            }
        else:
            blocks = {f"{who}_blocks": " ".join(getattr(move, who) for move in moves) for who in ("human", "robot")}
            answers = {"guess": row.guess, "preference_for_opaque": row.preference}
            yield {**condition, **outcome, **blocks, **answers, "takeovers": row.takeovers}


def _rounds(roster: Roster, game: str) -> Iterator[_Row]:
    for participant in roster.participants.values():
        for _, play, done in participant.plays():
            for number, move in enumerate(done.moves, 1):
                condition = {"algorithm": play.algorithm, "robot_type": play.robot_type}
                yield {"participant": participant.id, game: play.number, **condition, "round": number, **vars(move)}


def _answers(roster: Roster) -> Iterator[_Row]:
    for participant in roster.participants.values():
        for position, (step, done) in enumerate(zip(participant.agenda, participant.done, strict=False)):
            if isinstance(step, Form):
                where: _Row = {"participant": participant.id, "step": position, "form": step.purpose.value}
                if roster.plan.protocol.kind is Kind.TRUST:
                    where |= {"exposure": step.exposure, "policy": step.policy}
                yield from ({**where, "question": name, "answer": answer} for name, answer in done.answers.items())


def _faults(roster: Roster) -> Iterator[_Row]:
    for participant in roster.participants.values():
        paused = [(play, pause.cause.value, pause.detail) for play, pause in participant.faults]
        for play, cause, detail in paused + [(play, "voided", reason) for play, reason in participant.voided]:
            condition = {"tower": play.number, "algorithm": play.algorithm, "robot_type": play.robot_type}
            yield {"participant": participant.id, **condition, "cause": cause, "detail": detail}


def _payments(roster: Roster) -> Iterator[_Row]:
    pay = roster.plan.protocol.pay
    for each in roster.participants.values():
        base, bonus = each.payment(pay)
        amounts = {"base": base, "bonus": bonus, "total": base + bonus, "currency": pay.currency}
        yield {"participant": each.id, "status": each.status.value, **amounts}


def _csv(rows: Sequence[_Row]) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerows([list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)])
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return str(value).lower() if isinstance(value, bool) else f"{value:.12g}" if isinstance(value, float) else value
