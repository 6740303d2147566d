"""Find the mistakes that show only once a protocol's parts and games are put together."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import replace

from opaque_ros.critical import Briefing
from opaque_ros.errors import InputError, choose
from opaque_ros.games import ContinuousGame, Game
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.drawing.listed import drawn_labels
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.schedule import count_groups
from opaque_ros.study.design.scripts import practice_road
from opaque_ros.study.protocol.factors import GAME_FACTORS, TASK, FormSpec, Order, When
from opaque_ros.study.protocol.questions import DEFAULT_POINTS, ProbeKind, Question
from opaque_ros.study.protocol.schema import Protocol, at_key
from opaque_ros.study.protocol.words import placeholders_in

_MAX_GAMES = 2000
_MAX_GROUPS = 120
_MAX_SUGGESTED_STATES = 500
_MIN_TYPO_SIMILARITY = 0.8
"""A word in braces that is this similar to a factor's name is taken for a misspelling of it."""
_SHOWN_BEFORE_ENROLMENT = ("title", "texts.consent", "texts.declined")
_EXPORT_COLUMNS = (
    "participant",
    "status",
    "seat",
    "algorithm",
    "reward",
    "round",
    "question",
    "answer",
    "simulated",
    "form",
)
"""A factor or a scale gets a column beside these, so it cannot have one of their names."""


def check_design(protocol: Protocol, design: Design, games: Sequence[Game]) -> None:
    """Raise `InputError`, naming the key, for the first mistake that is found."""
    _check_size(design)
    _check_all_is_used(protocol, design)
    _check_names_are_distinct(protocol)
    for key, question in protocol.questions():
        with at_key(key):
            _check_question(question)
            _check_probe(question, games)
    for index, spec in enumerate(protocol.forms):
        with at_key(f"forms[{index}]"):
            _check_form(spec, design, games)
    for key, text in protocol.participant_texts():
        with at_key(key):
            _check_placeholders(text, _fillable_factors(key, protocol, design), protocol, design)


def with_checked_names(
    protocol: Protocol, games: Sequence[Game], briefings: Sequence[Briefing]
) -> Protocol:
    """The protocol with the keys of `names` spelt as its games spell them.

    Raises:
        InputError: For a key that names nothing that a participant could see.
    """
    if not protocol.names:
        return protocol
    games = [*games, practice_road(1).game]
    known: list[str] = []
    for game in games:
        known += [*game.human_actions, *game.robot_actions, *game.types]
        if isinstance(game, GridGame):
            known += game.axes
        if isinstance(game, ContinuousGame):
            known += [*game.box, *game.goals]
    known += [*protocol.tasks, *protocol.policies]
    known += [task.scene for task in protocol.tasks.values()]
    for briefing in briefings:
        for state in (*briefing.critical, *briefing.random, *briefing.rollout):
            known += [state.action, state.caption]
    for game in games:
        if not isinstance(game, GridGame | ContinuousGame):
            states = [game.state_in_words(state) for state in game.tabulated.states]
            known += [state for state in states if state in protocol.names]
            known += states[:_MAX_SUGGESTED_STATES]
            known += drawn_labels(game)
    choices = dict.fromkeys(filter(None, known))
    names = {choose(key, choices, "key of names"): text for key, text in protocol.names.items()}
    return replace(protocol, names=names)


def _check_size(design: Design) -> None:
    games = design.repeats * math.prod(len(design.levels(name)) for name in design.within)
    for name in design.ordered(Order.PAIRED):
        games *= 2 * (len(design.levels(name)) - 1)  # Each level meets each other in both orders.
    if games > _MAX_GAMES:
        raise InputError(
            f"factors: each participant would play {games:,} games, and the limit is {_MAX_GAMES:,}"
        )
    groups = count_groups(design)
    if groups > _MAX_GROUPS:
        raise InputError(
            f"factors: there would be {groups:,} groups, and the limit is {_MAX_GROUPS}"
        )


def _check_all_is_used(protocol: Protocol, design: Design) -> None:
    """A definition that reaches no participant is nearly always a slip, and would show too late."""
    used_factors: set[str] = set(GAME_FACTORS)
    used_scales: set[str] = set()
    for _, text in protocol.participant_texts():
        used_factors.update(placeholders_in(text))
    for _, spec in design.forms:
        used_factors.update(spec.only)
        used_scales.update(spec.scales)
    for name in protocol.factors:
        if name not in used_factors:
            raise InputError(
                f"factors.{name}: it changes nothing; write {{{name}}} where its text should stand"
            )
    for name in protocol.scales:
        if name not in used_scales:
            raise InputError(f"scales.{name}: no form asks it; list it under a form's `scales`")
    has_attention_check = any(question.expect for _, question in protocol.questions())
    if protocol.exclude.failed_checks and not has_attention_check:
        raise InputError(
            "exclude.failed_checks: there is no attention check; give a question its `expect`"
        )


def _check_names_are_distinct(protocol: Protocol) -> None:
    """The export and the report know a factor, a scale and a question by its name alone."""
    clashes = dict.fromkeys((*_EXPORT_COLUMNS, *GAME_FACTORS), "the export has a column")
    for key, question in protocol.questions():
        clashes[question.id.lower()] = f"{key} is a question"
    text_factors = [name for name in protocol.factors if name not in GAME_FACTORS]
    for key, names in (("factors", text_factors), ("scales", protocol.scales)):
        for name in names:
            if clash := clashes.get(name.lower()):
                raise InputError(f"{key}.{name}: {clash} of that name; choose another")
            clashes[name.lower()] = f"{key} has one"


def _check_question(question: Question) -> None:
    if not question.id.strip():
        raise InputError("id: give the question a name")
    has_scale_keys = question.points != DEFAULT_POINTS or question.numbers or question.labels
    if has_scale_keys and not question.scale:
        raise InputError("points, numbers and labels belong to a `scale`, which gives its two ends")
    if question.labels and len(question.labels) != question.points:
        raise InputError(
            f"labels: expected one for each of the {question.points} points, "
            f"found {len(question.labels)}"
        )
    if question.reversed and not (question.scale or question.between):
        raise InputError("only a scale or a number can be reversed")
    if question.between and question.between[0] > question.between[1]:
        raise InputError("between: give the lower bound first")
    if question.part_of:
        raise InputError("part_of: list the question among that scale's items instead")
    if question.expect and (question.correct or question.probe):
        raise InputError("an attention check has `expect`, and neither correct nor probe")
    if question.expect and question.between:
        with at_key("expect"):
            question.read(question.expect)


def _check_probe(question: Question, games: Sequence[Game]) -> None:
    if not question.probe:
        return
    if question.choices:
        raise InputError(
            "a probe's choices are the game's types; to show other words for them, use `names`"
        )
    if not games:
        raise InputError("probe: this study has no games, and so no robot types")
    type_counts = {len(game.types) for game in games}
    if question.probe is ProbeKind.SLIDER and type_counts != {2}:
        raise InputError(
            f"probe: a slider runs between two types, and there are {max(type_counts)}; "
            "use shares or guess"
        )


def _check_form(spec: FormSpec, design: Design, games: Sequence[Game]) -> None:
    has_one_task = TASK in design.constant_at(spec.when)
    types_are_known = has_one_task or len({game.types for game in games}) == 1
    if any(question.probe for question in spec.questions) and not types_are_known:
        raise InputError(
            f"a probe at {spec.when.value} is about no one task, and the tasks' types differ"
        )
    if spec.when is not When.BETWEEN_MOVES:
        return
    if any(question.correct for question in spec.questions):
        raise InputError(
            "a wrong answer cannot end the study in mid-game; "
            "make it an attention check, with `expect`"
        )
    longest = max(game.steps for game in games)
    for move in spec.after_moves or (1,):
        if not 1 <= move < longest:
            raise InputError(
                f"after_moves: move {move} has no move after it, as the longest game has "
                f"{longest}; they count from 1, and after the last comes `when: after_game`"
            )


def _fillable_factors(key: str, protocol: Protocol, design: Design) -> list[str]:
    """The factors that have a single level wherever the text under `key` is shown."""
    is_answer_label = key.endswith("]")
    if key in _SHOWN_BEFORE_ENROLMENT or key.startswith("factors.") or is_answer_label:
        return []
    constant = [design.constant_at(when) for when in _when_shown(key, protocol, design)]
    return [name for name in design.all_factors if all(name in names for names in constant)]


def _when_shown(key: str, protocol: Protocol, design: Design) -> list[When]:
    for index, spec in enumerate(protocol.forms):
        if key.startswith(f"forms[{index}]."):
            return [spec.when]
    for name in protocol.scales:
        if key.startswith(f"scales.{name}."):
            return [spec.when for _, spec in design.forms if name in spec.scales]
    if key.startswith("tasks."):
        return [When.BEFORE_GAME]
    return [When.AFTER_PAIR] if key.startswith("asking.") else [When.START]


def _check_placeholders(
    text: str, fillable: Sequence[str], protocol: Protocol, design: Design
) -> None:
    for name in placeholders_in(text):
        if name in fillable:
            continue
        if name in design.all_factors:
            offered = ", ".join(f"{{{factor}}}" for factor in fillable) or "none"
            raise InputError(
                f"{{{name}}} has no one level here; the factors that have are {offered}"
            )
        similar = difflib.get_close_matches(name.lower(), protocol.factors, 1, _MIN_TYPO_SIMILARITY)
        if similar:
            raise InputError(f"unknown factor {{{name}}} (did you mean {{{similar[0]}}}?)")
