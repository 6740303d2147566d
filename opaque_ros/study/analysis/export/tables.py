"""Builds the rows of each table in the export."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from statistics import fmean

from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.data.sample import between_levels, demographic_answers
from opaque_ros.study.analysis.data.scoring import probe_answers, score_scales
from opaque_ros.study.analysis.export.codebook import Codebook
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.factors import EXPOSURE, GAME_FACTORS
from opaque_ros.study.protocol.names import in_words
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import PayRule, StudyKind
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import FORCED, FormResponse

ExportRow = dict[str, object]

_GAME_NOUNS = {StudyKind.TOWERS: "tower", StudyKind.DRIVING: "drive"}
_TIME_DECIMALS = 3
_PAY_RULES = {
    PayRule.FULL: "the whole base, and bonuses so far",
    PayRule.PRORATED: "the base times the share of steps done, and bonuses so far",
    PayRule.NOTHING: "nothing",
}


class ExportTables:
    """The tables of a store's dataset. Building them adds the protocol's columns to `codebook`."""

    def __init__(self, dataset: Dataset) -> None:
        assert dataset.sample, "only a store can be exported"
        self.codebook = Codebook()
        self._dataset = dataset
        self._sample = dataset.sample
        self._plan = dataset.sample.roster.plan
        self._kind = self._plan.protocol.kind
        self._game_noun = _GAME_NOUNS.get(self._kind, "game")
        self._factor_columns = {name: self._add_factor(name) for name in self._plan.design.factors}

    def by_file_name(self) -> dict[str, list[ExportRow]]:
        tables = {
            "participants": self._participants(),
            f"{self._game_noun}s": self._games(),
            "rounds": self._rounds(),
            "answers": self._answers(),
            "scores": self._scores(),
            "probes": self._probes(),
            "wide": self._wide(),
            "faults": self._faults(),
            "payments": self._payments(),
        }
        return {f"{name}.csv": list(rows) for name, rows in tables.items()}

    # The tables.

    def _participants(self) -> Iterator[ExportRow]:
        for participant in self._sample.enrolled:
            last_seen = datetime.fromtimestamp(participant.last_seen, timezone.utc)
            yield {
                "participant": participant.id,
                "seat": participant.enrolment.seat,
                **self._status_columns(participant),
                "notes": " | ".join(participant.notes),
                "progress": participant.progress,
                "last_seen": f"{last_seen:%Y-%m-%dT%H:%M:%SZ}",
                **self._group_columns(participant),
                "minutes": round(participant.minutes, _TIME_DECIMALS),
                "failed_checks": participant.failed_checks,
            }

    def _games(self) -> Iterator[ExportRow]:
        all_games = self._dataset.games + self._dataset.games_left_out
        results = {(game.participant, game.number): game for game in all_games}
        for participant in self._sample.enrolled:
            for _, play, played in participant.plays():
                game = results[participant.id, play.number]
                row = self._game_columns(participant, play)
                row |= {"reward": game.reward, "reward_scaled": game.reward_scaled}
                if self._kind is StudyKind.TOWERS:
                    row |= {
                        "human_blocks": " ".join(move.human for move in played.moves),
                        "robot_blocks": " ".join(move.robot for move in played.moves),
                        "guess": game.guess,
                        "preference_for_opaque": game.preference,
                        "takeovers": game.takeovers,
                    }
                elif self._kind is StudyKind.DRIVING:
                    row |= {"preference": game.preference, "steps_alike": game.steps_alike}
                else:
                    row |= {"moves": len(played.moves), "takeovers": game.takeovers}
                yield row | self._status_columns(participant)

    def _rounds(self) -> Iterator[ExportRow]:
        has_outcomes = not all(self._plan.game(variant).is_plain for variant in self._plan.tables)
        for participant in self._sample.enrolled:
            status = self._status_columns(participant)
            for _, play, played in participant.plays():
                game = self._game_columns(participant, play)
                beliefs = self._plan.beliefs(play, played.moves)
                for index, move in enumerate(played.moves):
                    timing = played.timings[index] if index < len(played.timings) else None
                    is_timed = timing and timing.clock != FORCED
                    yield {
                        **game,
                        "round": index + 1,
                        "human": move.human,
                        "robot": move.robot,
                        "gain": move.gain,
                        "takeover": move.takeover,
                        "entered": move.entered,
                        **({"outcome": move.outcome} if has_outcomes else {}),
                        "seconds": round(timing.seconds, _TIME_DECIMALS)
                        if timing and is_timed
                        else None,
                        "clock": timing and timing.clock,
                        **self._belief_columns("before", beliefs[index]),
                        **self._belief_columns("after", beliefs[index + 1]),
                        **status,
                    }

    def _answers(self) -> Iterator[ExportRow]:
        for participant, response, form in self._responses:
            status = self._status_columns(participant)
            for question in response.form.questions:
                answer = response.answers[question.id]
                yield {
                    **form,
                    "question": question.id,
                    "answer": answer,
                    "wording": question.text,
                    "scale": _response_options(question, participant.terms.names),
                    "earlier_tries": " | ".join(tried[question.id] for tried in response.earlier),
                    "value": question.value(answer),
                    "part_of": question.part_of,
                    "passed_check": not question.is_missed(answer) if question.expect else None,
                    "seconds": round(response.seconds(question), _TIME_DECIMALS),
                    "form_seconds": round(response.timing.seconds, _TIME_DECIMALS),
                    "clock": response.timing.clock,
                    **status,
                }

    def _scores(self) -> Iterator[ExportRow]:
        columns = {name: self._add_scale(name) for name in self._plan.protocol.scales}
        for participant, response, form in self._responses:
            scores = {scale: score for scale, _, score in score_scales(self._plan, response)}
            if scores:
                row = {column: scores.get(scale) for scale, column in columns.items()}
                yield {**form, **row, **self._status_columns(participant)}

    def _probes(self) -> Iterator[ExportRow]:
        for participant, response, form in self._responses:
            for question, shares, true_type, model_belief in probe_answers(self._plan, response):
                for robot_type, share in shares.items():
                    yield {
                        **form,
                        "robot_type": true_type,
                        "question": question.id,
                        "probe": question.probe and question.probe.value,
                        "type": robot_type,
                        "share": share,
                        "model_belief": model_belief.get(robot_type),
                        **self._status_columns(participant),
                    }

    def _wide(self) -> Iterator[ExportRow]:
        """A row per analysed participant and a column per cell, as JASP and SPSS want."""
        cell_means: dict[str, dict[str, float]] = {}
        for measure in self._dataset.all_measures:
            cell_means |= self._cell_mean_columns(measure)
        for participant in self._sample.analysed:
            row: ExportRow = {"participant": participant.id, **self._group_columns(participant)}
            for question, answer in demographic_answers(participant):
                meaning = f"The answer to “{question.text}”"
                row[self.codebook.add(("demographic", question.id), question.id, meaning)] = answer
            yield row | {column: means.get(participant.id) for column, means in cell_means.items()}

    def _faults(self) -> Iterator[ExportRow]:
        for participant in self._sample.enrolled:
            for play, pause in participant.faults:
                game = self._game_columns(participant, play)
                yield game | {"cause": pause.cause.value, "detail": pause.detail, "fault": "pause"}
            for play, reason in participant.voided:
                game = self._game_columns(participant, play)
                yield game | {"cause": "voided", "detail": reason, "fault": "void"}
            for play, hesitation in participant.hesitations:
                yield {
                    **self._game_columns(participant, play),
                    "cause": hesitation.cause.value,
                    "detail": hesitation.detail,
                    "fault": "hesitation",
                    "round": hesitation.round + 1,
                    "seconds_still": round(hesitation.seconds, _TIME_DECIMALS),
                }

    def _payments(self) -> Iterator[ExportRow]:
        for participant in self._sample.enrolled:
            base, bonus = participant.payment()
            yield {
                "participant": participant.id,
                "status": self._sample.dispositions[participant.id].status.value,
                "base": base,
                "bonus": bonus,
                "total": base + bonus,
                "currency": participant.terms.pay.currency,
                "rule": _explain_pay(participant),
            }

    # Groups of columns.

    @functools.cached_property
    def _responses(self) -> list[tuple[Participant, FormResponse, ExportRow]]:
        """Every answered form, with its participant and the columns that identify it."""
        return [
            (participant, response, self._form_columns(participant, response))
            for participant in self._sample.enrolled
            for response in participant.responses()
        ]

    def _form_columns(self, participant: Participant, response: FormResponse) -> ExportRow:
        form = response.form
        row: ExportRow = {
            "participant": participant.id,
            "step": response.position,
            "form": form.purpose.value,
        }
        levels = participant.levels | dict(form.levels)
        if self._kind is StudyKind.TRUST:
            return row | {"exposure": form.exposure, "policy": form.policy or levels.get("policy")}
        row[self._game_noun] = max(form.about, default=None)
        row["moves_before"] = response.moves_before
        return row | {column: levels.get(name) for name, column in self._factor_columns.items()}

    def _game_columns(self, participant: Participant, play: Play) -> ExportRow:
        row: ExportRow = {"participant": participant.id, self._game_noun: play.number}
        if self._kind is StudyKind.TOWERS:
            return row | {"algorithm": play.algorithm, "robot_type": play.robot_type}
        if self._kind is StudyKind.DRIVING:
            row |= {"algorithm": play.algorithm, "task": play.task}
            return row | {"robot_type": play.robot_type}
        row |= {"policy": play.algorithm, "robot_type": play.robot_type, "task": play.task}
        row["length"] = self._plan.table(play).game.steps
        return row | {self._factor_columns[factor]: level for factor, level in play.levels}

    def _group_columns(self, participant: Participant) -> ExportRow:
        levels = between_levels(participant)
        return {self._factor_columns[factor]: level for factor, level in levels.items()}

    def _status_columns(self, participant: Participant) -> ExportRow:
        disposition = self._sample.dispositions[participant.id]
        return {
            "status": disposition.status.value,
            "excluded": disposition.exclusion,
            "analysed": disposition.is_analysed,
        }

    def _belief_columns(self, when: str, belief: Mapping[str, float]) -> ExportRow:
        meaning = (
            f"The chance that the game's human model gives this type {when} the round, from 0 to 1."
        )
        return {
            self.codebook.add((when, name), f"belief_{when}_{name}", meaning): probability
            for name, probability in belief.items()
        }

    def _cell_mean_columns(self, measure: Measure) -> dict[str, dict[str, float]]:
        """Return a column for each within cell that has values, with every participant's mean."""
        values = measure.values_by_cell()
        columns = {}
        for cell in itertools.product(*map(measure.levels_of, measure.within)):
            means = {name: fmean(cells[cell]) for name, cells in values.items() if cell in cells}
            if not means:
                continue
            condition = "".join(
                f", with {in_words(factor)} {level}"
                for factor, level in zip(measure.within, cell, strict=True)
            )
            meaning = f"The participant's mean of {measure.name}{condition}. {measure.description}"
            key = (measure.name, *cell)
            columns[self.codebook.add(("mean", key), "_".join(key), meaning)] = means
        return columns

    # Columns that the protocol names.

    def _add_factor(self, name: str) -> str:
        factor = self._plan.design.factors[name]
        scope = "between" if factor.between else "within"
        meaning = f"A factor {scope} participants: {', '.join(factor.levels)}."
        has_column = name in GAME_FACTORS or (name == EXPOSURE and self._kind is StudyKind.TRUST)
        if has_column:
            self.codebook.meanings[name] += f" {meaning}"
            return name
        return self.codebook.add(("factor", name), name, meaning)

    def _add_scale(self, name: str) -> str:
        scale = self._plan.protocol.scales[name]
        items = ", ".join(
            f"{item.id} (reversed)" if item.reversed else item.id
            for item in scale.items
            if not item.expect
        )
        method = f"The {scale.score.value} of {items}; empty unless all were answered."
        return self.codebook.add(("scale", name), name, f"{method} {scale.source}".strip())


def _response_options(question: Question, type_names: Mapping[str, str]) -> str:
    """Describe what could be answered. `type_names` are what the screen called the robot types."""
    options = question.options
    if question.labels:
        return " | ".join(map("{} = {}".format, options, question.labels))
    if question.scale:
        return f"{options[0]} = {question.scale[0]} | {options[-1]} = {question.scale[1]}"
    if question.between:
        return f"from {question.between[0]:g} to {question.between[1]:g}"
    shown_as = type_names if question.probe else {}
    return " | ".join(
        f"{choice} = {shown_as[choice]}" if choice in shown_as else choice
        for choice in question.choices
    )


def _explain_pay(participant: Participant) -> str:
    if participant.status is Status.FINISHED:
        return "finished: the base and bonuses"
    rule = _PAY_RULES[participant.pay_rule]
    if participant.status in (Status.DECLINED, Status.SCREENED_OUT):
        return f"{participant.status.value}: {rule}"
    return f"unfinished: {rule}" if participant.results else "never consented: nothing"
