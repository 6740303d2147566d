"""Writes a study as tidy CSV files, with a codebook."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros.study.analysis._csv import csv_text
from opaque_ros.study.analysis._payments import prolific_lists
from opaque_ros.study.analysis.results import observations
from opaque_ros.study.design.protocol import Kind, Pay, Unfinished
from opaque_ros.study.design.questions import SCALE, Question
from opaque_ros.study.design.steps import Form
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.roster import Roster, status_of

_Row = dict[str, object]

_PAY_RULES = {
    Unfinished.FULL: "unfinished: the whole base, and bonuses so far",
    Unfinished.PRORATED: "unfinished: the base times the share of steps done, and bonuses so far",
    Unfinished.NOTHING: "unfinished: nothing",
}

_MEANINGS = {
    "participant": "The pseudonymous id. Import this column as text, or a spreadsheet will turn 007 into 7.",
    "simulated": "true when the participant was simulated, or the bench was.",
    "seat": "The row of the schedule, from 0. A replacement has a dropout's.",
    "status": (
        "The participant's, at the export: active, finished, declined, screened out or dropped out, which online means "
        "silent for the protocol's dropout_minutes. This file has everyone; the report's tests have only the finished."
    ),
    "progress": "The share of the participant's steps that is done.",
    "last_seen": "When the participant's last event was stored, in UTC.",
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
    "takeover": "true when a supervisor overruled the policy. This file counts everyone's, whatever their status.",
    "entered": "The operator's reason, when they entered or corrected a block of this round.",
    "outcome": "How the move turned out, as JSON: the next state, and the reward without any for ending there.",
    "human_blocks": "The participant's blocks, in order.",
    "robot_blocks": "The robot's blocks, in order.",
    "reward": "Points in all.",
    "reward_scaled": "The reward from 0, the lowest score that the rules allow, to 1, the highest.",
    "guess": "The type that the participant guessed.",
    "preference_for_opaque": "The pair's rating, recoded: 1 favours the transparent robot and 7 the opaque.",
    "preference": "The rating of this drive, from 1 to 7.",
    "takeovers": "How many rounds a supervisor overruled. This file counts everyone's, whatever their status.",
    "steps_alike": "Steps in which both algorithms act alike, given this drive's human moves and robot type.",
    "step": "The position in the participant's agenda, from 0.",
    "form": "Which form asked it. A preference is as given here, and not recoded.",
    "exposure": "In a trust study: critical, random or rollout.",
    "policy": "In a trust study: the protocol's first or second briefing.",
    "question": "The question's id.",
    "answer": "As given. Text that a spreadsheet could run as a formula has an apostrophe in front, in every file.",
    "wording": "The question as this participant saw it.",
    "scale": "What they could answer: the choices, the two ends of a scale, or a number's bounds.",
    "earlier_tries": "What they answered before, where a wrong answer gave them another try.",
    "cause": "Why the tower paused, or voided.",
    "detail": "What the screen said, or the operator's reason.",
    "base": "The base pay.",
    "bonus": "The bonuses earned.",
    "total": "Base and bonus.",
    "rule": "Why they earn this. For someone who is still active, the amounts are those so far.",
    "currency": "The protocol's currency.",
}


def export(roster: Roster, folder: Path) -> list[Path]:
    """Write every table that has rows, Prolific's lists, and codebook.csv. Incomplete participants are in them too."""
    now = time.time()
    statuses = {name: status_of(roster, each, now) for name, each in roster.participants.items()}
    game = "tower" if roster.plan.protocol.kind is Kind.TOWERS else "drive"
    tables = {
        "participants": _participants(roster, statuses),
        f"{game}s": _with_status(_games(roster, game), statuses),
        "rounds": _with_status(_rounds(roster, game), statuses),
        "answers": _answers(roster),
        "faults": _faults(roster),
        "payments": _payments(roster, statuses),
    }
    files = {f"{name}.csv": [row | {"simulated": roster.simulated} for row in rows] for name, rows in tables.items()}
    codebook: list[_Row] = [
        {"file": name, "column": column, "meaning": _MEANINGS[column]}
        for name, rows in files.items()
        for column in (rows[0] if rows else ())
    ]
    texts = {name: _csv(rows) for name, rows in files.items()}
    texts |= {**prolific_lists(roster, now), "codebook.csv": _csv(codebook)}
    for name, text in texts.items():
        # An earlier export may hold someone who has since withdrawn, so a file with nothing to say is emptied.
        if text or (folder / name).exists():
            write_text(folder / name, text)
    return [folder / name for name, text in texts.items() if text]


def _with_status(rows: Iterator[_Row], statuses: dict[str, Status]) -> Iterator[_Row]:
    return (row | {"status": statuses[str(row["participant"])].value} for row in rows)


def _participants(roster: Roster, statuses: dict[str, Status]) -> Iterator[_Row]:
    for each in roster.participants.values():
        link = " ".join(f"{name}={value}" for name, value in each.enrolment.recruitment.items())
        yield {
            "participant": each.id,
            "seat": each.enrolment.seat,
            "status": statuses[each.id].value,
            "recruitment": link,
            "notes": " | ".join(each.notes),
            "progress": each.progress,
            "last_seen": f"{datetime.fromtimestamp(each.last_seen, timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
        }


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
    has_outcomes = not all(roster.plan.game(task).is_plain for task in roster.plan.tables)
    for participant in roster.participants.values():
        for _, play, done in participant.plays():
            for number, move in enumerate(done.moves, 1):
                condition = {"algorithm": play.algorithm, "robot_type": play.robot_type}
                yield {
                    "participant": participant.id,
                    game: play.number,
                    **condition,
                    "round": number,
                    "human": move.human,
                    "robot": move.robot,
                    "gain": move.gain,
                    "takeover": move.takeover,
                    "entered": move.entered,
                    **({"outcome": move.outcome} if has_outcomes else {}),
                }


def _answers(roster: Roster) -> Iterator[_Row]:
    for participant in roster.participants.values():
        for position, (step, done) in enumerate(zip(participant.agenda, participant.done, strict=False)):
            if isinstance(step, Form):
                where: _Row = {"participant": participant.id, "step": position, "form": step.purpose.value}
                if roster.plan.protocol.kind is Kind.TRUST:
                    where |= {"exposure": step.exposure, "policy": step.policy}
                for question in step.questions:
                    yield {
                        **where,
                        "question": question.id,
                        "answer": done.answers[question.id],
                        "wording": question.text,
                        "scale": _scale(question),
                        "earlier_tries": " | ".join(answers[question.id] for answers in done.earlier),
                    }


def _scale(question: Question) -> str:
    if question.scale:
        return f"{SCALE[0]} = {question.scale[0]} | {SCALE[-1]} = {question.scale[1]}"
    if question.between:
        return f"from {question.between[0]:g} to {question.between[1]:g}"
    return " | ".join(question.choices)


def _faults(roster: Roster) -> Iterator[_Row]:
    for participant in roster.participants.values():
        paused = [(play, pause.cause.value, pause.detail) for play, pause in participant.faults]
        for play, cause, detail in paused + [(play, "voided", reason) for play, reason in participant.voided]:
            condition = {"tower": play.number, "algorithm": play.algorithm, "robot_type": play.robot_type}
            yield {"participant": participant.id, **condition, "cause": cause, "detail": detail}


def _payments(roster: Roster, statuses: dict[str, Status]) -> Iterator[_Row]:
    pay = roster.plan.protocol.pay
    for each in roster.participants.values():
        base, bonus = each.payment(pay)
        amounts = {"base": base, "bonus": bonus, "total": base + bonus, "currency": pay.currency}
        yield {"participant": each.id, "status": statuses[each.id].value, **amounts, "rule": _pay_rule(each, pay)}


def _pay_rule(participant: Participant, pay: Pay) -> str:
    if participant.status is Status.FINISHED:
        return "finished: the base and bonuses"
    if participant.status in (Status.DECLINED, Status.SCREENED_OUT):
        return f"{participant.status.value}: nothing"
    return _PAY_RULES[participant.pay_rule(pay)] if participant.done else "never consented: nothing"


def _csv(rows: Sequence[_Row]) -> str:
    return csv_text(list(rows[0]), (row.values() for row in rows)) if rows else ""
