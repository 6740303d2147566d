"""Builds the rows of each table in the export, from a study or from a demo's log."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timezone

from opaque_ros.games import Game
from opaque_ros.games.states import State
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import GAME, MEASURE, PARTICIPANT, VALUE, Measure
from opaque_ros.study.analysis.data.questionnaires import QUERY_STATE, probe_answers, score_scales
from opaque_ros.study.analysis.data.sample import demographic_answers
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
from opaque_ros.study.store.participant import FORCED, FormResponse, Participant, Status
from opaque_ros.trial.game_in_play import Move
from opaque_ros.trial.history import LoggedEpisode
from opaque_ros.trial.state import person_level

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
        self._belief_columns = functools.cache(self._add_beliefs)

    def by_file_name(self) -> dict[str, list[ExportRow]]:
        return {
            "participants.csv": list(self._participants()),
            f"{self._game_noun}s.csv": list(self._games()),
            "rounds.csv": list(self._rounds()),
            "answers.csv": list(self._answers()),
            "scores.csv": list(self._scores()),
            "probes.csv": list(self._probes()),
            "wide.csv": list(self._wide()),
            "faults.csv": list(self._faults()),
            "payments.csv": list(self._payments()),
            "long.csv": list(self._long()),
        }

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
                **self._level_columns(participant.levels.items()),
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
        has_outcomes = not all(game.is_plain for game in self._plan.games)
        for participant in self._sample.enrolled:
            status = self._status_columns(participant)
            for _, play, played in participant.plays():
                condition, game = self._game_columns(participant, play), self._plan.table(play).game
                trail = played.trail or self._plan.trail(play, played.moves)
                for index, move in enumerate(played.moves):
                    timing = played.timings[index] if index < len(played.timings) else None
                    seconds = timing.seconds if timing and timing.clock != FORCED else None
                    yield {
                        **condition,
                        **_move_columns(index, move, game, trail[index + 1].state),
                        "takeover": move.takeover,
                        "entered": move.entered,
                        **({"outcome": move.outcome} if has_outcomes else {}),
                        "seconds": seconds and round(seconds, _TIME_DECIMALS),
                        "clock": timing and timing.clock,
                        "time": timing and _unix_time(timing.time),
                        "robot_time": timing and _unix_time(timing.robot_time or timing.time),
                        **self._belief_columns("before", game.types, trail[index].belief),
                        **self._belief_columns("after", game.types, trail[index + 1].belief),
                        **status,
                    }

    def _answers(self) -> Iterator[ExportRow]:
        for participant, response, form in self._responses:
            status = self._status_columns(participant)
            for index, question in enumerate(response.form.questions):
                answer, timing = response.answers[question.id], response.timing
                seconds = timing.answers[index] if timing.answers else timing.seconds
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
                    "seconds": round(seconds, _TIME_DECIMALS),
                    "form_seconds": round(timing.seconds, _TIME_DECIMALS),
                    "clock": timing.clock,
                    "time": _unix_time(timing.time),
                    **status,
                }

    def _scores(self) -> Iterator[ExportRow]:
        columns = {}
        for name, scale in self._plan.protocol.scales.items():
            items = (
                item.id + (" (reversed)" if item.reversed else "") for item in scale.scored_items
            )
            method = (
                f"The {scale.score.value} of {', '.join(items)}; empty unless all were answered."
            )
            meaning = f"{method} {scale.source}".strip()
            columns[name] = self.codebook.add(("scale", name), name, meaning)
        for participant, response, form in self._responses:
            if scores := {name: score for name, _, score in score_scales(self._plan, response)}:
                row = {column: scores.get(name) for name, column in columns.items()}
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
            row = {"participant": participant.id, **self._level_columns(participant.levels.items())}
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
                yield self._game_columns(participant, play) | {
                    "cause": hesitation.cause.value,
                    "detail": hesitation.detail,
                    "fault": "hesitation",
                    "round": hesitation.round + 1,
                    "seconds_still": round(hesitation.seconds, _TIME_DECIMALS),
                }

    def _payments(self) -> Iterator[ExportRow]:
        for participant in self._sample.enrolled:
            base, bonus = participant.payment()
            stage = "unfinished" if participant.results else "never consented"
            if participant.status in (Status.DECLINED, Status.SCREENED_OUT):
                stage = participant.status.value
            rule = f"{stage}: {_PAY_RULES[participant.pay_rule]}"
            if participant.status is Status.FINISHED:
                rule = "finished: the base and bonuses"
            yield {
                "participant": participant.id,
                "status": self._sample.statuses[participant.id].value,
                "base": base,
                "bonus": bonus,
                "total": base + bonus,
                "currency": participant.terms.pay.currency,
                "rule": rule,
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
        steps = self._plan.table(play).game.steps
        levels = {
            POLICY: play.algorithm,
            ROBOT_TYPE: play.robot_type,
            TASK: play.task,
            LENGTH: steps,
        }
        row |= {self._layout.key(name): levels[name] for name in self._layout.factors or levels}
        return row | self._level_columns(pair for pair in play.levels if pair[0] not in levels)

    def _level_columns(self, levels: Iterable[tuple[str, str]]) -> ExportRow:
        return {self._factor_columns[factor]: level for factor, level in levels}

    def _status_columns(self, participant: Participant) -> ExportRow:
        return {
            "status": self._sample.statuses[participant.id].value,
            "excluded": self._sample.excluded.get(participant.id, ""),
            "analysed": self._sample.is_analysed(participant.id),
        }

    def _add_beliefs(self, when: str, types: Sequence[str], belief: Sequence[float]) -> ExportRow:
        meaning = (
            f"The chance that the game's human model gives this type {when} the round, from 0 to 1."
        )
        return {
            self.codebook.add((when, name), f"belief_{when}_{name}", meaning): probability
            for name, probability in zip(types, belief, strict=True)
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


def demo_tables(episodes: Iterable[LoggedEpisode]) -> dict[str, list[ExportRow]]:
    """The rows of each file by its name, for a log with no study in it, such as a demo's."""
    towers: list[ExportRow] = []
    rounds: list[ExportRow] = []
    for number, logged in enumerate(episodes, 1):
        episode, moves = logged.episode, logged.episode.in_play.moves
        algorithm, robot_type = episode.table.algorithm, episode.setup.robot_type
        condition: ExportRow = {"tower": number, "algorithm": algorithm, "robot_type": robot_type}
        tower: ExportRow = {
            "human_blocks": [move.human for move in moves],
            "robot_blocks": [move.robot for move in moves],
            "reward": logged.reward,
            "guess": episode.guess,
            "complete": episode.in_play.over,
            "start_time": _unix_time(logged.started),
            "guess_time": _unix_time(logged.guessed),
        }
        towers.append(condition | tower)
        for index, move in enumerate(moves):
            time, robot_time = map(_unix_time, logged.times[person_level(index) :][:2])
            times = {"time": time, "robot_time": robot_time}
            arrival = episode.in_play.trail[index + 1].state
            rounds.append(condition | _move_columns(index, move, episode.game, arrival) | times)
    return {"towers.csv": towers, "rounds.csv": rounds}


def _move_columns(index: int, move: Move, game: Game, arrival: State) -> ExportRow:
    row = {"round": index + 1, "human": move.human, "robot": move.robot, "gain": move.gain}
    return row | {"plane_x": arrival[0], "plane_y": arrival[1]} if game.plane else row


def _unix_time(seconds: float | None) -> str:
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
