"""Builds the rows of each table in the export."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone

from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import GAME, MEASURE, PARTICIPANT, VALUE, Measure
from opaque_ros.study.analysis.data.questionnaires import QUERY_STATE
from opaque_ros.study.analysis.data.sample import between_levels, demographic_answers
from opaque_ros.study.analysis.data.scoring import probe_answers, score_scales
from opaque_ros.study.analysis.export.codebook import Codebook
from opaque_ros.study.design.measures import MOVE_NUMBER, ORDER_IN_PAIR, STATE_CLASS, WHEN_ASKED
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.factors import (
    EXPOSURE,
    GAME_FACTORS,
    LENGTH,
    POLICY,
    ROBOT_TYPE,
    TASK,
    Purpose,
)
from opaque_ros.study.protocol.names import in_words
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import PayRule
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import FORCED, FormResponse
from opaque_ros.trial.game_in_play import Move

ExportRow = dict[str, object]

_TIME_DECIMALS = 3
_LONG_COLUMNS = {
    WHEN_ASKED: "The point in the study at which the question was asked.",
    ORDER_IN_PAIR: "For a question after a pair of games, the levels of the first and the second.",
    MOVE_NUMBER: "For a question between moves, the move that it followed, from 1.",
    STATE_CLASS: "critical if either policy holds the query state critical, and else ordinary.",
    QUERY_STATE: "The key of the state that was asked about.",
    MEASURE: "The measure's name, as in the protocol's hypotheses.",
}
"""Those of long.csv that only it has."""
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
        self._layout = dataset.layout
        self._game_noun = dataset.layout.game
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
            "long": self._long(),
        }
        return {f"{name}.csv": list(rows) for name, rows in tables.items()}

    @functools.cached_property
    def long_columns(self) -> dict[str, str]:
        """The column of long.csv for each factor, and for the measure's name."""
        added = {
            name: self.codebook.add(("long", name), name, meaning)
            for name, meaning in _LONG_COLUMNS.items()
        }
        return self._factor_columns | added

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
        columns = ("reward", "reward_scaled", *self._layout.columns)
        for name, play, outcome in self._dataset.games:
            participant = self._sample.roster.participants[name]
            row = {column: outcome.get(column) for column in columns}
            yield self._game_columns(participant, play) | row | self._status_columns(participant)

    def _rounds(self) -> Iterator[ExportRow]:
        has_outcomes = not all(self._plan.game(variant).is_plain for variant in self._plan.tables)
        for participant in self._sample.enrolled:
            status = self._status_columns(participant)
            for _, play, played in participant.plays():
                game = self._game_columns(participant, play)
                beliefs = self._plan.beliefs(play, played.moves)
                places = self._place_columns(play, played.moves)
                for index, move in enumerate(played.moves):
                    timing = played.timings[index] if index < len(played.timings) else None
                    is_timed = timing and timing.clock != FORCED
                    yield {
                        **game,
                        "round": index + 1,
                        "human": move.human,
                        "robot": move.robot,
                        "gain": move.gain,
                        **places[index],
                        "takeover": move.takeover,
                        "entered": move.entered,
                        **({"outcome": move.outcome} if has_outcomes else {}),
                        "seconds": round(timing.seconds, _TIME_DECIMALS)
                        if timing and is_timed
                        else None,
                        "clock": timing and timing.clock,
                        "time": timing and unix_time(timing.time),
                        "robot_time": timing and unix_time(timing.robot_time or timing.time),
                        **self._belief_columns("before", beliefs[index]),
                        **self._belief_columns("after", beliefs[index + 1]),
                        **status,
                    }

    def _place_columns(self, play: Play, moves: Sequence[Move]) -> list[ExportRow]:
        """Where each move led, in a study that has a game in a plane."""
        if not self._plan.table(play).game.plane:
            has_plane = any(self._plan.game(variant).plane for variant in self._plan.tables)
            return [{"plane_x": None, "plane_y": None} if has_plane else {}] * len(moves)
        _, *trail = self._plan.begin(play).replaying(moves).trail
        return [
            {"plane_x": situation.state[0], "plane_y": situation.state[1]} for situation in trail
        ]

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
                    "time": unix_time(response.timing.time),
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
        for measure in self._dataset.measures.values():
            if measure.spec.times != [Purpose.DEMOGRAPHICS.value]:
                cell_means |= self._cell_mean_columns(measure)
        for participant in self._sample.analysed:
            row: ExportRow = {"participant": participant.id, **self._group_columns(participant)}
            for question, answer in demographic_answers(participant):
                meaning = f"The answer to “{question.text}”"
                row[self.codebook.add(("demographic", question.id), question.id, meaning)] = answer
            yield row | {column: means.get(participant.id) for column, means in cell_means.items()}

    def _long(self) -> Iterator[ExportRow]:
        """A row per value that is analysed, as the report and analysis.R read them."""
        columns = {PARTICIPANT: "participant", **self.long_columns, VALUE: "value"}
        if self._plan.tables:
            columns[GAME] = self._game_noun
        for measure in self._dataset.measures.values():
            rows = measure.rows[[column for column in columns if column in measure.rows]]
            cells = rows.astype(object).where(rows.notna(), None).to_numpy()
            names = [columns[column] for column in rows]
            yield from (dict(zip(names, row, strict=True)) for row in cells)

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
        if self._plan.briefings:
            return row | {"exposure": form.exposure, "policy": form.policy or levels.get("policy")}
        row[self._game_noun] = max(form.about, default=None)
        row["moves_before"] = response.moves_before
        return row | {column: levels.get(name) for name, column in self._factor_columns.items()}

    def _game_columns(self, participant: Participant, play: Play) -> ExportRow:
        row: ExportRow = {"participant": participant.id, self._game_noun: play.number}
        length = self._plan.table(play).game.steps
        levels = {
            POLICY: play.algorithm,
            ROBOT_TYPE: play.robot_type,
            TASK: play.task,
            LENGTH: length,
        }
        row |= {self._layout.key(name): levels[name] for name in self._layout.factors or levels}
        text_levels = (pair for pair in play.levels if pair[0] not in levels)
        return row | {self._factor_columns[factor]: level for factor, level in text_levels}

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
        name, means = measure.spec.name, measure.means_by(PARTICIPANT, MEASURE, *measure.within)
        by_cell: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
        for (participant, _, *levels), mean in means.to_dict().items():
            by_cell[tuple(levels)][participant] = mean
        columns = {}
        for cell in itertools.product(*map(measure.levels_of, measure.within)):
            if cell not in by_cell:
                continue
            condition = "".join(
                f", with {in_words(factor)} {level}"
                for factor, level in zip(measure.within, cell, strict=True)
            )
            meaning = f"The participant's mean of {name}{condition}. {measure.spec.description}"
            key = (name, *cell)
            columns[self.codebook.add(("mean", key), "_".join(key), meaning)] = by_cell[cell]
        return columns

    # Columns that the protocol names.

    def _add_factor(self, name: str) -> str:
        factor = self._plan.design.factors[name]
        scope = "between" if factor.between else "within"
        meaning = f"A factor {scope} participants: {', '.join(factor.levels)}."
        has_column = name in GAME_FACTORS or (name == EXPOSURE and self._plan.briefings)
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


def unix_time(seconds: float | None) -> str:
    """A time of the log to the millisecond, which takes more digits than other numbers get."""
    return "" if seconds is None else f"{seconds:.{_TIME_DECIMALS}f}"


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
