"""A protocol's design with nothing left unsaid: every factor with its levels, and every form with
its questions.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import MAX_STEPS
from opaque_ros.study.design.presets import policies_of, preset_of
from opaque_ros.study.design.steps import Purpose
from opaque_ros.study.protocol.factors import (
    GAME_FACTORS,
    LENGTH,
    POLICY,
    ROBOT_TYPE,
    TASK,
    Factor,
    FormSpec,
    Order,
    Policy,
    When,
)
from opaque_ros.study.protocol.schema import Protocol, StudyKind, at_key

_UNVARIED = {
    When.START: (),
    When.END: (),
    When.BEFORE_BLOCK: (Order.BLOCKED, Order.BY_GROUP),
    When.AFTER_BLOCK: (Order.BLOCKED, Order.BY_GROUP),
    When.AFTER_PAIR: (Order.BLOCKED, Order.BY_GROUP, Order.MIXED),
}
"""The orders of the within factors that have one level throughout what such a form is about.

A game has all.
"""


@dataclass(frozen=True)
class Design:
    """`crossed` has the factors of one level too.

    `types` has each task's robot types, of those that are played.
    """

    seed: int
    repeats: int
    policies: dict[str, Policy]
    crossed: dict[str, Factor]
    types: dict[str, tuple[str, ...]]
    forms: tuple[tuple[Purpose, FormSpec], ...] = ()

    @functools.cached_property
    def factors(self) -> dict[str, Factor]:
        """Those that vary."""
        return {name: factor for name, factor in self.crossed.items() if len(factor.levels) > 1}

    @property
    def within(self) -> tuple[str, ...]:
        return tuple(name for name, factor in self.factors.items() if not factor.between)

    @property
    def between(self) -> tuple[str, ...]:
        return tuple(name for name, factor in self.factors.items() if factor.between)

    def ordered(self, order: Order) -> list[str]:
        """The within factors that have this order."""
        return [
            name
            for name, factor in self.crossed.items()
            if factor.order is order and not factor.between
        ]

    def known_at(self, when: When) -> list[str]:
        """The factors whose level is settled for a form that comes then."""
        orders = _UNVARIED.get(when, tuple(Order))
        return [
            name
            for name, factor in self.crossed.items()
            if factor.between or factor.order in orders or name not in self.factors
        ]


def lengths_of(protocol: Protocol) -> tuple[int, ...]:
    """The levels of the length factor, if there is one."""
    if LENGTH not in protocol.factors:
        return ()
    levels = protocol.factors[LENGTH].levels or tuple(protocol.factors[LENGTH].texts)
    if not levels or not all(
        level.isdecimal() and 1 <= int(level) <= MAX_STEPS for level in levels
    ):
        found = ", ".join(levels) or "nothing"
        raise InputError(
            f"factors.length.levels: expected numbers of moves from 1 to {MAX_STEPS:,}, found "
            f"{found}"
        )
    return tuple(map(int, levels))


def design_of(protocol: Protocol, types: Mapping[str, Sequence[str]]) -> Design:
    """`types` has each task's robot types.

    Raises `InputError`, naming the key, for what names nothing.
    """
    preset, policies = preset_of(protocol), policies_of(protocol)
    if protocol.kind is StudyKind.TRUST:
        design = Design(protocol.seed, 1, policies, preset.factors, {})
    else:
        crossed = _crossed(protocol, preset.factors, types)
        played = _types_played(protocol, crossed, types)
        design = Design(protocol.seed, protocol.repeats, policies, crossed, played)
    forms = list(preset.forms.items())
    for place, asked in enumerate(protocol.forms):
        with at_key(f"forms[{place}]"):
            forms.append((Purpose(asked.when.value), _spelt_out(asked, protocol, design)))
    return replace(design, forms=tuple(forms))


def _crossed(
    protocol: Protocol, listed: Mapping[str, Factor], types: Mapping[str, Sequence[str]]
) -> dict[str, Factor]:
    """Every policy, type and task is met by everyone, unless a factor says otherwise."""
    known = {
        POLICY: tuple(policies_of(protocol)),
        ROBOT_TYPE: tuple(dict.fromkeys(name for own in types.values() for name in own)),
        TASK: tuple(protocol.tasks),
        LENGTH: tuple(map(str, lengths_of(protocol))),
    }
    unlisted = {name: Factor() for name in (POLICY, ROBOT_TYPE, TASK) if name not in listed}
    crossed = {}
    for name, factor in {**listed, **unlisted}.items():
        with at_key(f"factors.{name}"):
            crossed[name] = _with_levels(name, factor, known.get(name, tuple(factor.texts)))
    for order in (Order.PAIRED, Order.BY_GROUP):
        if len(such := [name for name, factor in crossed.items() if factor.order is order]) > 1:
            raise InputError(f"factors: only one may be {order.value}, found {' and '.join(such)}")
    return crossed


def _with_levels(name: str, factor: Factor, known: tuple[str, ...]) -> Factor:
    if not known:
        raise InputError(
            f"a factor is one of {', '.join(GAME_FACTORS)}, or else has `texts`, one for each level"
        )
    levels = tuple(choose(level, known, "level") for level in factor.levels) or known
    texts = {choose(level, levels, "level in texts"): text for level, text in factor.texts.items()}
    for level in levels:
        if levels.count(level) > 1:
            raise InputError(f"levels: {level!r} is given twice")
        if texts and level not in texts:
            raise InputError(f"texts: the level {level!r} has none")
    if factor.order is Order.PAIRED and len(levels) < 2:
        raise InputError("a paired factor needs at least two levels")
    return replace(factor, levels=levels, texts=texts)


def _types_played(
    protocol: Protocol, crossed: Mapping[str, Factor], types: Mapping[str, Sequence[str]]
) -> dict[str, tuple[str, ...]]:
    """The paper's driving study takes each task's own types.

    Any other design crosses the same ones with every task.
    """
    if protocol.kind is StudyKind.DRIVING:
        return {task: tuple(own) for task, own in types.items()}
    levels = crossed[ROBOT_TYPE].levels
    for task in crossed[TASK].levels:
        for missing in (name for name in levels if name not in types[task]):
            raise InputError(
                f"factors.robot_type: the task {task!r} has no type {missing!r}, only "
                f"{', '.join(types[task])}; list levels that every task has"
            )
    return dict.fromkeys(crossed[TASK].levels, levels)


def _spelt_out(asked: FormSpec, protocol: Protocol, design: Design) -> FormSpec:
    if protocol.kind is StudyKind.TRUST and asked.when not in _UNVARIED.keys() - {When.AFTER_PAIR}:
        raise InputError(
            "when: a trust study has no games; choose from start, before_block, after_block, end"
        )
    if asked.when is When.AFTER_PAIR and not design.ordered(Order.PAIRED):
        raise InputError("when: after_pair needs a factor with `order: paired`")
    only = {}
    for spelling, levels in asked.only.items():
        name = choose(spelling, design.crossed, "factor in only")
        if name not in design.known_at(asked.when):
            raise InputError(
                f"only: {name} has no one level at {asked.when.value}; make it blocked or between"
            )
        only[name] = tuple(
            choose(level, design.crossed[name].levels, f"level in only.{name}") for level in levels
        )
    scales = tuple(choose(name, protocol.scales, "scale") for name in asked.scales)
    items = tuple(
        item for name in dict.fromkeys(scales) for item in protocol.scales[name].asked(name)
    )
    return replace(asked, questions=asked.questions + items, scales=scales, only=only)
