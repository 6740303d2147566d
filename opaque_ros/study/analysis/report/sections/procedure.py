"""The methods' last paragraph: the steps that participants took and the questions they answered."""

from collections import Counter
from collections.abc import Iterator

from opaque_ros.study.analysis.data.sample import Sample
from opaque_ros.study.analysis.report.apa import series
from opaque_ros.study.design.agenda import consent_form
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.protocol.factors import FormSpec, Order, Purpose, When
from opaque_ros.study.protocol.markup import describe_anchors, plain_text
from opaque_ros.study.protocol.names import in_words
from opaque_ros.study.protocol.questions import ProbeKind, Question
from opaque_ros.study.protocol.scales import RatingScale
from opaque_ros.text import counted

_TIMES = {
    When.START: "At the start",
    When.BEFORE_BLOCK: "Before each block",
    When.BEFORE_GAME: "Before each game",
    When.BETWEEN_MOVES: "After each move but the last",
    When.AFTER_GAME: "After each game",
    When.AFTER_PAIR: "After each pair of games",
    When.AFTER_BLOCK: "After each block",
    When.END: "At the end",
}
_PROBE_FORMATS = {
    ProbeKind.GUESS: "a choice of one type",
    ProbeKind.SLIDER: "a slider between the two types",
    ProbeKind.SHARES: "100% to share among the types",
}
_REWORDABLE = (Purpose.GUESS, Purpose.PREFERENCE)
"""These can change during a study, so the protocol may not have the words that people read."""


def describe_procedure(sample: Sample) -> Iterator[str]:
    roster = sample.roster
    plan, protocol = roster.plan, roster.plan.protocol
    steps = ["gave consent", "read the instructions", *_steps_taken(sample)]
    yield f"Participants {series(steps)}."
    if sample.questions_shown(Purpose.CONSENT) != list(consent_form(plan).questions):
        yield (
            "The pages' own words changed during the study, and its last language was "
            f"{protocol.language}."
        )
    elif protocol.language != "en":
        yield f"The study's language was {protocol.language}."

    if plan.briefings:
        query, test = _wordings(sample, Purpose.QUERY), _wordings(sample, Purpose.TEST)
        yield f"Of each query state they were first asked {query}"
        yield f"After the exposure to each policy, they were asked {test} of the same states."
    for purpose, form in plan.design.forms:
        if purpose in _REWORDABLE:
            versions = list(map(_describe_question, sample.questions_shown(purpose)))
            yield f"{_TIMES[form.when]}, they were asked {series(versions, 'or')}."
        else:
            yield from _describe_form(form, plan)
    if protocol.closing:
        yield from _describe_form(FormSpec(When.END, questions=protocol.closing), plan)

    if any(
        purpose is Purpose.PREFERENCE and form.when is When.AFTER_PAIR
        for purpose, form in plan.design.forms
    ):
        yield (
            "A pair's rating was read as running from its first robot to its second, unless its "
            "ends were swapped."
        )
    if any(question.probe for _, question in protocol.questions()):
        yield "A belief was scored as the chance that it gave to the robot's true type."
    if protocol.supervised:
        yield "A supervisor could overrule the robot in its critical states."
    if roster.versions:
        yield f"The study ran on opaque_ros {series(roster.versions)}."
    else:
        yield "The study ran on a release of opaque_ros that stored no version."


def _steps_taken(sample: Sample) -> Iterator[str]:
    """Yield the steps after the instructions, with a count for any that only some people had."""
    counts, analysed = Counter[str](), sample.analysed
    for step, count in sample.steps:
        if isinstance(step, Form) and step.purpose is Purpose.COMPREHENSION:
            counts[f"answered {counted(len(step.questions), 'question')} on them"] += count
        elif isinstance(step, Play) and step.is_practice:
            counts["played a practice game"] += count
    for description, count in sorted(counts.items()):
        yield description if count == len(analysed) else f"{description} (n = {count})"

    game_counts = sorted({participant.game_count for participant in analysed} - {0})
    if game_counts == [1]:
        yield "played 1 game"
    elif game_counts:
        yield f"played {series(list(map(str, game_counts)), 'or')} games"


def _wordings(sample: Sample, purpose: Purpose) -> str:
    texts = (plain_text(question.text) for question in sample.questions_shown(purpose))
    return series([f"“{text}”" for text in dict.fromkeys(texts)], "or")


def _describe_form(form: FormSpec, plan: Plan) -> Iterator[str]:
    contents = [
        _describe_question(question)
        for question in form.questions
        if not (question.part_of or question.expect)
    ]
    contents += [_describe_scale(name, plan.protocol.scales[name]) for name in form.scales]
    if check_count := sum(bool(question.expect) for question in form.questions):
        contents.append(counted(check_count, "attention check"))
    only_with = "".join(
        f" with {in_words(factor)} {series(levels, 'or')}" for factor, levels in form.only.items()
    )
    if contents:
        yield f"{_describe_time(form, plan)}{only_with}, they were asked {series(contents)}."


def _describe_time(form: FormSpec, plan: Plan) -> str:
    if form.after_moves:
        noun = "move" if len(form.after_moves) == 1 else "moves"
        return f"After {noun} {series(list(map(str, form.after_moves)))}"
    if plan.design.ordered(Order.BLOCKED) or plan.design.ordered(Order.BY_GROUP):
        return _TIMES[form.when]
    return _TIMES[form.when].replace("each block", "the games")


def _describe_question(question: Question) -> str:
    quoted = f"“{plain_text(question.text)}”"
    if question.probe:
        return f"{quoted} ({_PROBE_FORMATS[question.probe]})"
    if question.scale:
        return f"{quoted} on {question.points} points {describe_anchors(question)}"
    if question.choices:
        return f"{quoted} ({', '.join(map(plain_text, question.choices))})"
    return f"{quoted} (a number)" if question.between else f"{quoted} (free text)"


def _describe_scale(name: str, scale: RatingScale) -> str:
    items = [item for item in scale.items if not item.expect]
    details = f"the {scale.score.value} of {counted(len(items), 'item')} of {scale.points} points"
    if reversed_count := sum(item.reversed for item in items):
        details += f", {reversed_count} reversed"
    if scale.source:
        details += f"; source: {scale.source.rstrip('.')}"
    return f"the {in_words(name)} scale ({details})"
