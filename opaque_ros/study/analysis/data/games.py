"""The outcome of each game: its reward, its response time, and any guess or rating after it."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

from opaque_ros.games import ContinuousGame, Game
from opaque_ros.study.analysis.data.measure import Measurement
from opaque_ros.study.design.measures import PAIR_PREFERENCE
from opaque_ros.study.design.plan import Plan, steps_alike
from opaque_ros.study.design.steps import Form, Levels, Play
from opaque_ros.study.protocol.factors import POLICY, Purpose
from opaque_ros.study.protocol.questions import DEFAULT_POINTS
from opaque_ros.study.protocol.schema import QuestionTexts
from opaque_ros.study.store.participant import Participant

_Anchors = tuple[str, ...]
"""The words at the two ends of a rating scale."""


class PlayedGame(NamedTuple):
    """A finished game. `outcome` has its measures and its columns of the export, by name."""

    participant: str
    play: Play
    outcome: dict[str, Any]


def reward_scale(game: Game) -> tuple[float, float]:
    """Return the lowest total that any legal play can earn, and the span up to the highest.

    If all totals are equal, the span is 1, so that it can always be divided by. A continuous
    game's plays cannot be listed, so its totals are those of the worst and best places in its box.
    """
    if isinstance(game, ContinuousGame):
        lowest, highest = game.reward_bounds
        return lowest, (highest - lowest) or 1.0
    rules = game.tabulated
    final_totals = []
    # For each state that can be reached in so many steps, the lowest and highest total so far.
    extremes = {rules.index[game.start]: (0.0, 0.0)}
    for step in range(game.steps + 1):
        next_totals: dict[int, list[float]] = defaultdict(list)
        for state, totals in extremes.items():
            if step == game.steps or not rules.has_moves[state]:
                final_totals += [total + float(rules.final_reward[state]) for total in totals]
                continue
            for move in itertools.chain.from_iterable(rules.turn(state).transitions.values()):
                next_totals[move.next_index] += [total + move.reward for total in totals]
        extremes = {state: (min(totals), max(totals)) for state, totals in next_totals.items()}
    lowest, highest = min(final_totals), max(final_totals)
    return lowest, (highest - lowest) or 1.0


def played_games(plan: Plan, participants: Sequence[Participant]) -> Iterator[PlayedGame]:
    """Yield every finished game but the practice."""
    scales = {variant: reward_scale(plan.game(variant)) for variant in plan.tables}
    anchors = _preference_anchors(participants)
    count_steps_alike = functools.cache(functools.partial(steps_alike, plan))  # Games recur.
    for participant in participants:
        games = {}
        for position, play, result in participant.plays():
            (lowest, span), reward = scales[play.variant], result.reward
            seconds = [] if participant.enrolment.simulated else result.reaction_seconds
            outcome = {
                "reward": reward,
                "reward_scaled": (reward - lowest) / span,
                "moves": len(result.moves),
                "human_blocks": [move.human for move in result.moves],
                "robot_blocks": [move.robot for move in result.moves],
                "takeovers": sum(move.takeover for move in result.moves),
                "move_seconds": median(seconds) if seconds else None,
            }
            if "steps_alike" in plan.design.layout.columns:
                outcome["steps_alike"] = count_steps_alike(
                    play.variant, play.algorithm, play.robot_type, result.moves
                )
            games[position] = PlayedGame(participant.id, play, outcome)
        _add_guesses_and_preferences(participant, games, anchors)
        yield from games.values()


def game_measurements(
    participant: str, number: int, levels: Levels, outcome: Mapping[str, Any], names: Iterable[str]
) -> Iterator[Measurement]:
    """Yield a game's rows of the long table, for those of the named measures that it has."""
    for name in names:
        value = outcome.get(name)
        if value is not None and name == PAIR_PREFERENCE:  # It is about both policies.
            of_pair = tuple(level for level in levels if level[0] != POLICY)
            yield Measurement(participant, name, value, of_pair, number)
        elif value is not None:
            yield Measurement(participant, name, value, levels, number, outcome["takeovers"])


def _add_guesses_and_preferences(
    participant: Participant, games: Mapping[int, PlayedGame], anchors: _Anchors
) -> None:
    """These go by their place in the agenda, as a store of version 1 has no `Form.about`."""
    unrated: list[PlayedGame] = []
    for position, (step, result) in enumerate(participant.finished_steps()):
        if isinstance(step, Play):
            if position in games:
                unrated.append(games[position])
        elif step.purpose is Purpose.GUESS:
            (guess,), (_, play, outcome) = result.answers.values(), unrated[-1]
            outcome |= {"guess": guess, "correct_guess": float(guess == play.robot_type)}
        elif step.purpose is Purpose.PREFERENCE:
            (question,), is_pair = step.questions, len(unrated) == 2
            rating = float(result.answers[question.id])
            # A pair's scale runs from its first robot to its second, and 7 is to favour the opaque.
            ends_on_transparent = is_pair and unrated[-1].play.algorithm != "opaque"
            if ends_on_transparent != _are_swapped(question.scale or (), anchors):
                rating = DEFAULT_POINTS + 1 - rating
            for game in unrated:
                game.outcome[PAIR_PREFERENCE if is_pair else "preference"] = rating
            unrated = []


def _preference_anchors(participants: Iterable[Participant]) -> _Anchors:
    """Return the direction in which to read preferences: that of the scale as it was first shown.

    If that is the default scale with its ends swapped, it is the default's direction.
    """
    for participant in participants:
        for step, _ in participant.finished_steps():
            if isinstance(step, Form) and step.purpose is Purpose.PREFERENCE:
                shown, default = step.questions[0].scale or (), QuestionTexts.preference_scale
                return default if _are_swapped(shown, default) else shown
    return ()


def _are_swapped(shown: _Anchors, anchors: _Anchors) -> bool:
    is_reversed = list(map(str.casefold, reversed(shown))) == list(map(str.casefold, anchors))
    return is_reversed and shown != anchors
