"""The export's codebook: what each column means."""

import re
from collections.abc import Hashable

from opaque_ros.study.protocol.names import claim_name

_MEANINGS = {
    "participant": (
        "The study code: the operator's at a bench, and online one that says nothing of who they "
        "are. Import this column as text, or a spreadsheet will turn 007 into 7."
    ),
    "simulated": "true when the participant was simulated, or the bench was.",
    "seat": "The row of the schedule, from 0. A replacement has a dropout's.",
    "status": (
        "The participant's, at the export: active, finished, declined, screened out or dropped out,"
        " which online means silent for the protocol's dropout_minutes. This file has everyone; the"
        " report's tests have only the finished."
    ),
    "progress": "The share of the participant's steps that is done.",
    "last_seen": "When the participant's last event was stored, in UTC.",
    "notes": "The operator's notes.",
    "tower": (
        "The tower's number for this participant, from 1. Voided and practice towers are left out."
    ),
    "drive": "The drive's number for this participant, from 1.",
    "task": "The protocol's name for the game or the scene.",
    "algorithm": "The robot's policy, such as opaque or transparent.",
    "robot_type": "The robot's true type.",
    "round": "The round or move, from 1.",
    "human": "The participant's block or move.",
    "robot": "The robot's block or move.",
    "gain": "Points won or lost in this round.",
    "takeover": "true when a supervisor overruled the policy, whatever the participant's status.",
    "entered": "The operator's reason, when they entered or corrected a block of this round.",
    "outcome": (
        "How the move turned out, as JSON: the next state, and the reward without any for ending "
        "there."
    ),
    "human_blocks": "The participant's blocks, in order.",
    "robot_blocks": "The robot's blocks, in order.",
    "reward": "Points in all.",
    "reward_scaled": "The reward from 0, the lowest score that the rules allow, to 1, the highest.",
    "guess": "The type that the participant guessed.",
    "preference_for_opaque": (
        "The pair's rating, recoded: 1 favours the transparent robot and 7 the opaque."
    ),
    "preference": "The rating of this drive, from 1 to 7.",
    "takeovers": "How many rounds a supervisor overruled, whatever the participant's status.",
    "steps_alike": (
        "Steps in which both algorithms act alike, given this drive's human moves and robot type."
    ),
    "step": "The position in the participant's agenda, from 0.",
    "form": "Which form asked it. A preference is as given here, and not recoded.",
    "exposure": "In a trust study: critical, random or rollout.",
    "policy": "The policy's name. In a trust study: the protocol's first or second briefing.",
    "question": "The question's id.",
    "answer": (
        "As given. Text that a spreadsheet could run as a formula has an apostrophe in front, in "
        "every file."
    ),
    "wording": "The question as this participant saw it.",
    "scale": (
        "What they could answer: the choices, a scale's labels as they were shown, or a number's "
        "bounds."
    ),
    "earlier_tries": "What they answered before, where a wrong answer gave them another try.",
    "cause": "Why the tower paused or the arm hesitated, or voided.",
    "fault": (
        "pause, void, or hesitation: the arm stood briefly in mid-job and went on, and nothing was "
        "paused."
    ),
    "seconds_still": "How long the arm stood in a hesitation.",
    "detail": "What the screen said, or the operator's reason.",
    "base": "The base pay, under the terms that this participant met.",
    "bonus": "The bonuses earned.",
    "total": "Base and bonus.",
    "rule": "Why they earn this. For someone who is still active, the amounts are those so far.",
    "currency": "The protocol's currency.",
    "excluded": "Why the protocol's rules leave out this participant, who has finished.",
    "analysed": (
        "true when the participant has finished and is not excluded. Only these are in the report's"
        " tests."
    ),
    "minutes": "From enrolment to the last answer or move.",
    "failed_checks": "How many attention checks were failed.",
    "game": "The participant's game, from 1. For a form, the last game that it is about.",
    "length": "The game's length in moves.",
    "moves": "How many moves were made.",
    "seconds": (
        "The response time. By the browser's clock, from the showing of a turn to the move, or from"
        " the showing of a form to the last change of this answer."
    ),
    "form_seconds": "From the showing of the form to its sending.",
    "clock": (
        "browser, or else log: the time since the participant's event before, which includes the "
        "network and any animation or, at a bench, the camera's reading of the block. operator: "
        "the same, where the operator entered the block, so that it is no response time of the "
        "participant's. forced: their only legal move was made for them, so it is neither a "
        "choice nor timed."
    ),
    "time": (
        "When the participant's move or form was stored, in Unix seconds, which is the clock of a "
        "recorded bag."
    ),
    "plane_x": "In a game in a plane, how far to the right the move led, in the game's own units.",
    "plane_y": "How far up the screen the move led. At a bench, that is away from the participant.",
    "robot_time": "When the robot's move was stored: at a bench, once it was seen to be done.",
    "start_time": "When the game began, in Unix seconds.",
    "guess_time": "When the guess was stored, in Unix seconds.",
    "complete": "false when the game was given up before its last round.",
    "moves_before": "How many moves of the game had been made.",
    "value": "The measure's value, or the answer as a number, turned round if it is reversed.",
    "part_of": "The scored scale that this is an item of.",
    "passed_check": "For an attention check, whether the answer was the expected one.",
    "probe": "How the belief was asked for: guess, slider or shares.",
    "type": "The type that this row gives the chance of. An answer has a row for each type.",
    "share": "The chance that the participant gave this type, from 0 to 1.",
    "model_belief": "The chance that the game's human model gives this type after the same moves.",
}


class Codebook:
    """The meaning of every column: the fixed ones above, and those that a protocol adds."""

    def __init__(self) -> None:
        self.meanings = dict(_MEANINGS)
        self._added: dict[Hashable, str] = {}
        self._taken = set(_MEANINGS)

    def add(self, key: Hashable, wanted: str, meaning: str) -> str:
        """Return the name of the column that `key` identifies, adding it on first use.

        The name is as close to `wanted` as R allows, and gets a number if another column has it.
        """
        if key not in self._added:
            stem = "_".join(re.findall(r"[^\W_]+", wanted))
            if not stem[:1].isalpha():
                stem = f"x{stem}"
            name = self._added[key] = claim_name(stem, self._taken)
            self.meanings[name] = meaning
        return self._added[key]
