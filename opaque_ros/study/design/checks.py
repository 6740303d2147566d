"""Mistakes that show only once a protocol's parts are put together. Each message names its key."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opaque_ros.critical import Briefing
from opaque_ros.errors import InputError, choose
from opaque_ros.games import GridGame
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.schedule import count_groups
from opaque_ros.study.design.scripts import practice_road
from opaque_ros.study.design.tables import Tables
from opaque_ros.study.protocol.factors import GAME_FACTORS, TASK, FormSpec, Order, When
from opaque_ros.study.protocol.questions import DEFAULT_SCALE, ProbeKind, Question
from opaque_ros.study.protocol.schema import Protocol, StudyKind, at_key
from opaque_ros.study.protocol.words import placeholders_in

_MAX_GAMES = 2000
_MAX_GROUPS = 120
_MAX_STATE_NAMES = 500
_TYPO = 0.8
"""How alike a word in braces and a factor's name must be for the one to be taken for a misspelling
of the other.
"""
_BEFORE_A_SEAT = ("title", "texts.consent", "texts.declined")
_TAKEN = (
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
"""Columns of the export, beside which a factor's or a scale's would stand."""


def check_design(protocol: Protocol, design: Design, tables: Tables) -> None:
    _check_size(design)
    _check_use(protocol, design)
    _check_names(protocol)
    for key, question in protocol.questions():
        with at_key(key):
            _check_question(question, protocol, tables)
    for place, asked in enumerate(protocol.forms):
        with at_key(f"forms[{place}]"):
            _check_form(asked, design, tables)
    for key, text, known in _texts(protocol, design):
        with at_key(key):
            _check_blanks(text, known, protocol, design)


def spelt_names(protocol: Protocol, tables: Tables, briefings: Sequence[Briefing]) -> Protocol:
    """The protocol with the keys of `names` spelt as the games spell them."""
    if not protocol.names:
        return protocol
    games = [next(iter(own.values())).game for own in tables.values()] + [practice_road(1).game]
    known = [
        name for game in games for name in (*game.human_actions, *game.robot_actions, *game.types)
    ]
    known += [axis for game in games if isinstance(game, GridGame) for axis in game.axes]
    known += [
        *protocol.tasks,
        *protocol.policies,
        *(task.scene for task in protocol.tasks.values()),
    ]
    exhibits = [
        each for told in briefings for each in (*told.critical, *told.random, *told.rollout)
    ]
    known += [text for each in exhibits for text in (each.action, each.caption)]
    for game in (game for game in games if not isinstance(game, GridGame)):
        states = [game.state_in_words(state) for state in game.turns.states]
        known += [text for text in states if text in protocol.names] + states[:_MAX_STATE_NAMES]
    choices = dict.fromkeys(filter(None, known))
    return replace(
        protocol,
        names={choose(key, choices, "key of names"): text for key, text in protocol.names.items()},
    )


def _check_size(design: Design) -> None:
    counts = [len(design.crossed[name].levels) for name in design.within]
    partners = [len(design.crossed[name].levels) * 2 - 2 for name in design.ordered(Order.PAIRED)]
    if (games := math.prod(counts + partners) * design.repeats) > _MAX_GAMES:
        raise InputError(
            f"factors: each participant would play {games:,} games, and the limit is {_MAX_GAMES:,}"
        )
    if (groups := count_groups(design)) > _MAX_GROUPS:
        raise InputError(
            f"factors: there would be {groups:,} groups, and the limit is {_MAX_GROUPS}"
        )


def _check_use(protocol: Protocol, design: Design) -> None:
    """What is defined and reaches nobody is nearly always a slip, and would show only in the
    results.
    """
    used = {name for _, text in protocol.prose() for name in placeholders_in(text)}
    used |= {name for _, asked in design.forms for name in asked.only}
    for name in protocol.factors:
        if name not in GAME_FACTORS and name not in used:
            raise InputError(
                f"factors.{name}: it changes nothing; write {{{name}}} where its text should stand"
            )
    asked_scales = {name for _, asked in design.forms for name in asked.scales}
    for name in (name for name in protocol.scales if name not in asked_scales):
        raise InputError(f"scales.{name}: no form asks it; list it under a form's `scales`")
    if protocol.exclude.failed_checks and not any(
        question.expect for _, question in protocol.questions()
    ):
        raise InputError(
            "exclude.failed_checks: there is no attention check; give a question its `expect`"
        )


def _check_names(protocol: Protocol) -> None:
    """The export and the report know a factor, a scale and a question by its name alone."""
    holders = dict.fromkeys((*_TAKEN, *GAME_FACTORS), "the export has a column")
    holders |= {
        question.id.lower(): f"{key} is a question" for key, question in protocol.questions()
    }
    own_factors = [name for name in protocol.factors if name not in GAME_FACTORS]
    for key, names in (("factors", own_factors), ("scales", protocol.scales)):
        for name in names:
            if name.lower() in holders:
                raise InputError(
                    f"{key}.{name}: {holders[name.lower()]} of that name; choose another"
                )
            holders[name.lower()] = f"{key} has one"


def _check_question(question: Question, protocol: Protocol, tables: Tables) -> None:
    if not question.id.strip():
        raise InputError("id: give the question a name")
    if not question.scale and (
        question.points != len(DEFAULT_SCALE) or question.numbers or question.labels
    ):
        raise InputError("points, numbers and labels belong to a `scale`, which gives its two ends")
    if question.labels and len(question.labels) != question.points:
        raise InputError(
            f"labels: expected one for each of the {question.points} points, found "
            f"{len(question.labels)}"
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
    if not question.probe:
        return
    if question.choices:
        raise InputError(
            "a probe's choices are the game's types; to show other words for them, use `names`"
        )
    types = [next(iter(own.values())).game.types for own in tables.values()]
    if protocol.kind is StudyKind.TRUST:
        raise InputError("probe: a trust study has no robot types")
    if question.probe is ProbeKind.SLIDER and (counts := set(map(len, types))) != {2}:
        raise InputError(
            f"probe: a slider runs between two types, and there are {max(counts)}; use shares or "
            "guess"
        )


def _check_form(asked: FormSpec, design: Design, tables: Tables) -> None:
    games = [next(iter(own.values())).game for own in tables.values()]
    types_are_known = (
        TASK in design.known_at(asked.when) or len({game.types for game in games}) == 1
    )
    if any(question.probe for question in asked.questions) and not types_are_known:
        raise InputError(
            f"a probe at {asked.when.value} is about no one task, and the tasks' types differ"
        )
    if asked.when is not When.BETWEEN_MOVES:
        return
    if any(question.correct for question in asked.questions):
        raise InputError(
            "a wrong answer cannot end the study in mid-game; make it an attention check, with "
            "`expect`"
        )
    longest = max(game.steps for game in games)
    for move in (move for move in asked.after_moves or (1,) if not 1 <= move < longest):
        raise InputError(
            f"after_moves: move {move} has no move after it, as the longest game has {longest}; "
            "they count from 1, and after the last comes `when: after_game`"
        )


def _texts(protocol: Protocol, design: Design) -> Iterator[tuple[str, str, list[str]]]:
    """Each text, with the factors that can be filled in there."""
    whens = {f"forms[{place}].": [asked.when] for place, asked in enumerate(protocol.forms)}
    for name in protocol.scales:
        whens[f"scales.{name}."] = [asked.when for _, asked in design.forms if name in asked.scales]
    whens |= {"tasks.": [When.BEFORE_GAME], "asking.": [When.AFTER_PAIR]}
    for key, text in protocol.prose():
        moments = next((own for start, own in whens.items() if key.startswith(start)), [When.START])
        known = [
            name
            for name in design.crossed
            if all(name in design.known_at(when) for when in moments)
        ]
        unfilled = key in _BEFORE_A_SEAT or key.startswith("factors.") or key.endswith("]")
        yield key, text, [] if unfilled else known


def _check_blanks(text: str, known: Sequence[str], protocol: Protocol, design: Design) -> None:
    for name in (name for name in placeholders_in(text) if name not in known):
        if name in design.crossed:
            offered = ", ".join(f"{{{each}}}" for each in known) or "none"
            raise InputError(
                f"{{{name}}} has no one level here; the factors that have are {offered}"
            )
        if near := difflib.get_close_matches(name.lower(), protocol.factors, 1, _TYPO):
            raise InputError(f"unknown factor {{{name}}} (did you mean {{{near[0]}}}?)")
