"""A protocol's factorial design, with every default filled in and every name resolved."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import MAX_STEPS
from opaque_ros.study.design.steps import variant_of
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
    Purpose,
    When,
)
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.names import at_key, respelt
from opaque_ros.study.protocol.reading import Layout, policies_of, preset_of
from opaque_ros.study.protocol.schema import Protocol

BLOCK_ORDERS = (Order.BLOCKED, Order.BY_GROUP)
"""The orders of the factors that have one level throughout a block."""
_CONSTANT_ORDERS = {
    When.START: (),
    When.END: (),
    When.BEFORE_BLOCK: BLOCK_ORDERS,
    When.AFTER_BLOCK: BLOCK_ORDERS,
    When.AFTER_PAIR: (*BLOCK_ORDERS, Order.MIXED),
}
"""The orders of the within factors that are constant over all the games that a form is about."""
_WITHOUT_GAMES = (When.START, When.BEFORE_BLOCK, When.AFTER_BLOCK, When.END)


@dataclass(frozen=True)
class Design:
    """All that decides which conditions and forms a participant meets.

    Attributes:
        all_factors: Every factor with its levels, including those that have only one.
        types: The robot types that are played in each task.
        forms: Each with its scales' items added to its questions.
        hypotheses: The protocol's, or else those of its `kind`.
    """

    seed: int
    repeats: int
    policies: dict[str, Policy]
    all_factors: dict[str, Factor]
    types: dict[str, tuple[str, ...]]
    hypotheses: dict[str, Hypothesis] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    practises_on_road: bool = False
    forms: tuple[tuple[Purpose | When, FormSpec], ...] = ()

    @functools.cached_property
    def factors(self) -> dict[str, Factor]:
        """The factors that have more than one level."""
        return {name: factor for name, factor in self.all_factors.items() if len(factor.levels) > 1}

    @property
    def within(self) -> tuple[str, ...]:
        """The names of the within-participants factors."""
        return tuple(name for name, factor in self.factors.items() if not factor.between)

    @property
    def between(self) -> tuple[str, ...]:
        """The names of the between-participants factors."""
        return tuple(name for name, factor in self.factors.items() if factor.between)

    def levels(self, factor: str) -> tuple[str, ...]:
        return self.all_factors[factor].levels

    def ordered(self, order: Order) -> list[str]:
        """The names of the within-participants factors that have this order."""
        within = (name for name, factor in self.all_factors.items() if not factor.between)
        return [name for name in within if self.all_factors[name].order is order]

    def constant_at(self, when: When) -> list[str]:
        """The factors that have a single level for a form that is shown at this point."""
        orders = _CONSTANT_ORDERS.get(when, tuple(Order))
        return [
            name
            for name, factor in self.all_factors.items()
            if factor.between or factor.order in orders or name not in self.factors
        ]


def design_of(protocol: Protocol, types: Mapping[str, Sequence[str]]) -> Design:
    """Expand a protocol's design, given the robot types of each task's game.

    Raises:
        InputError: Naming the key, for a factor, a level or a scale that does not exist.
    """
    preset, policies = preset_of(protocol), policies_of(protocol)
    factors, played, has_scene = preset.factors, {}, False
    if protocol.tasks:
        factors = _all_factors(protocol, preset.factors, types)
        own_types = {task: tuple(task_types) for task, task_types in types.items()}
        played = own_types if preset.types_by_task else _shared_types(factors, types)
        has_scene = bool(protocol.tasks[factors[TASK].levels[0]].scene)
    design = Design(
        protocol.seed,
        protocol.repeats if protocol.tasks else 1,
        policies,
        factors,
        played,
        hypotheses=protocol.hypotheses or preset.hypotheses,
        layout=preset.layout,
        practises_on_road=preset.practice_on_road or has_scene,
    )
    forms: list[tuple[Purpose | When, FormSpec]] = list(preset.forms(protocol).items())
    for index, spec in enumerate(protocol.forms):
        with at_key(f"forms[{index}]"):
            forms.append((spec.when, _resolved_form(spec, protocol, design)))
    return replace(design, forms=tuple(forms))


def lengths_of(protocol: Protocol) -> tuple[int, ...]:
    """The levels of the length factor, in moves. It is empty if there is no such factor."""
    if LENGTH not in protocol.factors:
        return ()
    levels = protocol.factors[LENGTH].levels or tuple(protocol.factors[LENGTH].texts)
    are_valid = all(level.isdecimal() and 1 <= int(level) <= MAX_STEPS for level in levels)
    if not (levels and are_valid):
        raise InputError(
            f"factors.length.levels: expected numbers of moves from 1 to {MAX_STEPS:,}, "
            f"found {', '.join(levels) or 'nothing'}"
        )
    return tuple(map(int, levels))


def variants_of(protocol: Protocol, task: str) -> dict[str, int | None]:
    """A task's variants by name, each with its level of the length factor if there is one."""
    return {variant_of(task, steps): steps for steps in lengths_of(protocol) or (None,)}


def _all_factors(
    protocol: Protocol, listed: Mapping[str, Factor], types: Mapping[str, Sequence[str]]
) -> dict[str, Factor]:
    """Everyone meets every policy, robot type and task, unless a listed factor says otherwise."""
    all_types = dict.fromkeys(name for task_types in types.values() for name in task_types)
    game_levels = {
        POLICY: tuple(policies_of(protocol)),
        ROBOT_TYPE: tuple(all_types),
        TASK: tuple(protocol.tasks),
        LENGTH: tuple(map(str, lengths_of(protocol))),
    }
    unlisted = {name: Factor() for name in (POLICY, ROBOT_TYPE, TASK) if name not in listed}
    factors = {}
    for name, factor in {**listed, **unlisted}.items():
        with at_key(f"factors.{name}"):
            factors[name] = _with_levels(factor, game_levels.get(name, tuple(factor.texts)))
    for order in (Order.PAIRED, Order.BY_GROUP):
        names = [name for name, factor in factors.items() if factor.order is order]
        if len(names) > 1:
            raise InputError(f"factors: only one may be {order.value}, found {' and '.join(names)}")
    return factors


def _with_levels(factor: Factor, possible: tuple[str, ...]) -> Factor:
    """The factor with its levels checked against the `possible` ones, which are the default."""
    if not possible:
        raise InputError(
            f"a factor is one of {', '.join(GAME_FACTORS)}, or else has `texts`, one for each level"
        )
    levels = tuple(choose(level, possible, "level") for level in factor.levels) or possible
    texts = respelt(factor.texts, lambda level: choose(level, levels, "level in texts"))
    for level in levels:
        if levels.count(level) > 1:
            raise InputError(f"levels: {level!r} is given twice")
        if texts and level not in texts:
            raise InputError(f"texts: the level {level!r} has none")
    if factor.order is Order.PAIRED and len(levels) < 2:
        raise InputError("a paired factor needs at least two levels")
    return replace(factor, levels=levels, texts=texts)


def _shared_types(
    factors: Mapping[str, Factor], types: Mapping[str, Sequence[str]]
) -> dict[str, tuple[str, ...]]:
    """Cross the same robot types with every task."""
    tasks, played = factors[TASK].levels, factors[ROBOT_TYPE].levels
    for task in tasks:
        for robot_type in played:
            if robot_type not in types[task]:
                raise InputError(
                    f"factors.robot_type: the task {task!r} has no type {robot_type!r}, only "
                    f"{', '.join(types[task])}; list levels that every task has"
                )
    return dict.fromkeys(tasks, played)


def _resolved_form(spec: FormSpec, protocol: Protocol, design: Design) -> FormSpec:
    if not protocol.tasks and spec.when not in _WITHOUT_GAMES:
        choices = ", ".join(when.value for when in _WITHOUT_GAMES)
        raise InputError(f"when: this study has no games; choose from {choices}")
    if spec.when is When.AFTER_PAIR and not design.ordered(Order.PAIRED):
        raise InputError("when: after_pair needs a factor with `order: paired`")
    only = respelt(spec.only, lambda key: choose(key, design.all_factors, "factor in only"))
    for name, levels in only.items():
        if name not in design.constant_at(spec.when):
            raise InputError(
                f"only: {name} has no one level at {spec.when.value}; make it blocked or between"
            )
        what = f"level in only.{name}"
        only[name] = tuple(choose(level, design.levels(name), what) for level in levels)
    scales = tuple(choose(name, protocol.scales, "scale") for name in spec.scales)
    questions = spec.questions
    for name in dict.fromkeys(scales):
        questions += protocol.scales[name].questions(name)
    return replace(spec, questions=questions, scales=scales, only=only)
