"""The rows of the export's long tables."""

import functools
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone

from opaque_ros.study.analysis.data.sample import standings
from opaque_ros.study.analysis.data.scoring import between_levels, probes_in, scales_in
from opaque_ros.study.analysis.data.store import observations
from opaque_ros.study.analysis.export.codebook import Codebook
from opaque_ros.study.design.presets import EXPOSURE
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.factors import GAME_FACTORS
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import PayRule, StudyKind
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import FormResponse
from opaque_ros.study.store.roster import Roster

Row = dict[str, object]

_GAMES = {StudyKind.TOWERS: "tower", StudyKind.CUSTOM: "game"}
_PLACES = 3
"""Times are to the millisecond."""
_PAY_RULES = {
    PayRule.FULL: "the whole base, and bonuses so far",
    PayRule.PRORATED: "the base times the share of steps done, and bonuses so far",
    PayRule.NOTHING: "nothing",
}


class Rows:
    """`game` is what this study's export calls one: a tower, a drive or a game."""

    def __init__(self, roster: Roster) -> None:
        self.roster, self.standings, self.codebook = roster, standings(roster), Codebook()
        self._plan, self._kind = roster.plan, roster.plan.protocol.kind
        self._everyone = roster.participants.values()
        self.observations = observations(roster, self._everyone)
        self.game = _GAMES.get(self._kind, "drive")
        self._factors = {name: self._factor_column(name) for name in self._plan.design.factors}

    def group(self, participant: Participant) -> Row:
        return {
            self._factors[factor]: level for factor, level in between_levels(participant).items()
        }

    def participants(self) -> Iterator[Row]:
        for each in self._everyone:
            yield {
                "participant": each.id,
                "seat": each.enrolment.seat,
                **self._standing(each),
                "notes": " | ".join(each.notes),
                "progress": each.progress,
                "last_seen": (
                    f"{datetime.fromtimestamp(each.last_seen, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
                ),
                **self.group(each),
                "minutes": round(each.minutes, _PLACES),
                "failed_checks": each.failed_checks,
            }

    def games(self) -> Iterator[Row]:
        played = (
            (each, play, done.moves) for each in self._everyone for _, play, done in each.plays()
        )
        for row, (participant, play, moves) in zip(self.observations, played, strict=True):
            if self._kind is StudyKind.TOWERS:
                own: Row = {
                    f"{who}_blocks": " ".join(getattr(move, who) for move in moves)
                    for who in ("human", "robot")
                }
                own |= {
                    "guess": row.guess,
                    "preference_for_opaque": row.preference,
                    "takeovers": row.takeovers,
                }
            elif self._kind is StudyKind.DRIVING:
                own = {"preference": row.preference, "steps_alike": row.steps_alike}
            else:
                own = {"moves": len(moves), "takeovers": row.takeovers}
            rewards = {"reward": row.reward, "reward_scaled": row.scaled}
            yield {
                **self._condition(participant, play),
                **rewards,
                **own,
                **self._standing(participant),
            }

    def rounds(self) -> Iterator[Row]:
        has_outcomes = not all(self._plan.game(variant).is_plain for variant in self._plan.tables)
        for participant in self._everyone:
            for _, play, done in participant.plays():
                condition, beliefs = (
                    self._condition(participant, play),
                    self._plan.beliefs(play, done.moves),
                )
                for place, move in enumerate(done.moves):
                    timing = done.timings[place] if place < len(done.timings) else None
                    yield {
                        **condition,
                        "round": place + 1,
                        "human": move.human,
                        "robot": move.robot,
                        "gain": move.gain,
                        "takeover": move.takeover,
                        "entered": move.entered,
                        **({"outcome": move.outcome} if has_outcomes else {}),
                        "seconds": timing and round(timing.seconds, _PLACES),
                        "clock": timing and timing.clock,
                        **self._belief("before", beliefs[place]),
                        **self._belief("after", beliefs[place + 1]),
                        **self._standing(participant),
                    }

    def answers(self) -> Iterator[Row]:
        for participant, filled, where in self._forms:
            for question in filled.form.questions:
                answer = filled.answers[question.id]
                yield {
                    **where,
                    "question": question.id,
                    "answer": answer,
                    "wording": question.text,
                    "scale": _scale(question, participant.terms.names),
                    "earlier_tries": " | ".join(answers[question.id] for answers in filled.earlier),
                    "value": question.value(answer),
                    "part_of": question.part_of,
                    "passed_check": not question.is_missed(answer) if question.expect else None,
                    "seconds": round(filled.seconds(question), _PLACES),
                    "form_seconds": round(filled.timing.seconds, _PLACES),
                    "clock": filled.timing.clock,
                    **self._standing(participant),
                }

    def scores(self) -> Iterator[Row]:
        columns = {name: self._scale_column(name) for name in self._plan.protocol.scales}
        for participant, filled, where in self._forms:
            if scores := {
                columns[rated.scale]: rated.score for rated in scales_in(self._plan, filled)
            }:
                yield {
                    **where,
                    **dict.fromkeys(columns.values()),
                    **scores,
                    **self._standing(participant),
                }

    def probes(self) -> Iterator[Row]:
        for participant, filled, where in self._forms:
            for question, shares, truth, model in probes_in(self._plan, filled):
                asked = {
                    "robot_type": truth,
                    "question": question.id,
                    "probe": question.probe and question.probe.value,
                }
                for name, share in shares.items():
                    chances = {"type": name, "share": share, "model_belief": model.get(name)}
                    yield {**where, **asked, **chances, **self._standing(participant)}

    def faults(self) -> Iterator[Row]:
        for participant in self._everyone:
            faults: list[tuple[Play, Row]] = [
                (play, {"cause": pause.cause.value, "detail": pause.detail, "fault": "pause"})
                for play, pause in participant.faults
            ]
            faults += [
                (play, {"cause": "voided", "detail": why, "fault": "void"})
                for play, why in participant.voided
            ]
            for play, stood in participant.hesitations:
                when = {"round": stood.round + 1, "seconds_still": round(stood.seconds, _PLACES)}
                faults.append(
                    (
                        play,
                        {
                            "cause": stood.cause.value,
                            "detail": stood.detail,
                            "fault": "hesitation",
                            **when,
                        },
                    )
                )
            for play, fault in faults:
                yield {**self._condition(participant, play), **fault}

    def payments(self) -> Iterator[Row]:
        for each in self._everyone:
            base, bonus = each.payment()
            amounts = {
                "base": base,
                "bonus": bonus,
                "total": base + bonus,
                "currency": each.terms.pay.currency,
            }
            status = self.standings[each.id].status.value
            yield {"participant": each.id, "status": status, **amounts, "rule": _pay_reason(each)}

    @functools.cached_property
    def _forms(self) -> list[tuple[Participant, FormResponse, Row]]:
        return [
            (each, filled, self._where(each, filled))
            for each in self._everyone
            for filled in each.forms()
        ]

    def _where(self, participant: Participant, filled: FormResponse) -> Row:
        form = filled.form
        where: Row = {
            "participant": participant.id,
            "step": filled.position,
            "form": form.purpose.value,
        }
        if self._kind is StudyKind.TRUST:
            return where | {
                "exposure": form.exposure,
                "policy": form.policy or dict(form.levels).get("policy"),
            }
        levels = participant.levels | dict(form.levels)
        where |= {self.game: max(form.about, default=None), "moves_before": filled.moves_before}
        return where | {column: levels.get(factor) for factor, column in self._factors.items()}

    def _condition(self, participant: Participant, play: Play) -> Row:
        row: Row = {"participant": participant.id, self.game: play.number}
        if self._kind is StudyKind.TOWERS:
            return row | {"algorithm": play.algorithm, "robot_type": play.robot_type}
        if self._kind is StudyKind.DRIVING:
            return row | {
                "algorithm": play.algorithm,
                "task": play.task,
                "robot_type": play.robot_type,
            }
        row |= {"policy": play.algorithm, "robot_type": play.robot_type, "task": play.task}
        row["length"] = self._plan.table(play).game.steps
        return row | {self._factors[factor]: level for factor, level in play.levels}

    def _standing(self, participant: Participant) -> Row:
        standing = self.standings[participant.id]
        return {
            "status": standing.status.value,
            "excluded": standing.excluded,
            "analysed": standing.is_analysed,
        }

    def _belief(self, when: str, belief: Mapping[str, float]) -> Row:
        meaning = (
            f"The chance that the game's human model gives this type {when} the round, from 0 to 1."
        )
        column = self.codebook.column
        return {
            column((when, name), f"belief_{when}_{name}", meaning): chance
            for name, chance in belief.items()
        }

    def _factor_column(self, name: str) -> str:
        factor = self._plan.design.factors[name]
        meaning = (
            f"A factor {'between' if factor.between else 'within'} participants: "
            f"{', '.join(factor.levels)}."
        )
        if name not in GAME_FACTORS and (name, self._kind) != (EXPOSURE, StudyKind.TRUST):
            return self.codebook.column(("factor", name), name, meaning)
        self.codebook.meanings[name] += f" {meaning}"
        return name

    def _scale_column(self, name: str) -> str:
        scale = self._plan.protocol.scales[name]
        items = [item.id + " (reversed)" * item.reversed for item in scale.items if not item.expect]
        meaning = (
            f"The {scale.score.value} of {', '.join(items)}; empty unless all were answered. "
            f"{scale.source}"
        )
        return self.codebook.column(("scale", name), name, meaning.strip())


def _scale(question: Question, names: Mapping[str, str]) -> str:
    """What the participant saw. `names` are what their screen called the robot's types."""
    if question.labels:
        return " | ".join(
            f"{point} = {label}"
            for point, label in zip(question.options, question.labels, strict=False)
        )
    if question.scale:
        return (
            f"{question.options[0]} = {question.scale[0]} | {question.options[-1]} = "
            f"{question.scale[1]}"
        )
    if question.between:
        return f"from {question.between[0]:g} to {question.between[1]:g}"
    shown = names if question.probe else {}
    return " | ".join(
        f"{choice} = {shown[choice]}" if choice in shown else choice for choice in question.choices
    )


def _pay_reason(participant: Participant) -> str:
    if participant.status is Status.FINISHED:
        return "finished: the base and bonuses"
    if participant.status in (Status.DECLINED, Status.SCREENED_OUT):
        return f"{participant.status.value}: {_PAY_RULES[participant.pay_rule]}"
    return (
        f"unfinished: {_PAY_RULES[participant.pay_rule]}"
        if participant.done
        else "never consented: nothing"
    )
