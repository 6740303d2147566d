"""A study's protocol, as its YAML file gives it. config/protocols explains each key."""

import enum
import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from opaque_ros.errors import InputError, choose
from opaque_ros.study.protocol.factors import GAME_FACTORS, Factor, FormSpec, Policy, Verdict
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.scales import Exclusions, RatingScale
from opaque_ros.study.protocol.words import Words, checked_words

ALGORITHMS = ("opaque", "transparent")
SCENES = ("passing", "turning", "parking")
MAX_REPEATS = 20
_COLUMN = re.compile(r"[^\W\d_]\w*")
"""A factor's or a scale's name heads a column of the export, and names an effect."""


class StudyKind(enum.Enum):
    """One of the papers' designs with its analysis, or a design of the protocol's own."""

    TOWERS = "towers"
    DRIVING = "driving"
    TRUST = "trust"
    CUSTOM = "custom"


@dataclass(frozen=True)
class RequiredVerdicts:
    opaque: Verdict
    transparent: Verdict


@dataclass(frozen=True)
class Task:
    """A game to solve, with `steps` in place of its own; or the `tables` of both algorithms, ready
    solved.
    """

    game: str = ""
    steps: int | None = None
    tables: dict[str, str] = field(default_factory=dict)
    scene: str = ""
    text: str = ""

    def __post_init__(self) -> None:
        if bool(self.game) == bool(self.tables):
            raise InputError("give either game or tables")
        if self.tables and sorted(self.tables) != sorted(ALGORITHMS):
            raise InputError(
                f"tables needs the keys opaque and transparent, found {', '.join(self.tables)}"
            )
        if self.scene:
            object.__setattr__(self, "scene", choose(self.scene, SCENES, "scene"))


@dataclass(frozen=True)
class Texts:
    consent: str
    instructions: str
    debrief: str
    declined: str = "You have chosen not to take part. Thank you for your time."
    screened_out: str = (
        "One of your answers did not match the instructions, so the study ends here. Thank you."
    )
    try_again: str = (
        "At least one answer does not match the instructions. Please read them again: you have one "
        "more try."
    )
    return_study: str = "Please return your submission on the site that sent you here."
    practice: str = (
        "This drive does not count. Steer with the buttons or the arrow keys, and try to stay in "
        "the green lane."
    )
    practised: str = "That was the practice. The study itself begins on the next page."


@dataclass(frozen=True)
class QuestionTexts:
    """The wording of the questions that the analysis rests on."""

    guess: str = "Which type of robot did you just work with?"
    preference: str = "Which of the last two robots did you prefer?"
    preference_scale: tuple[str, str] = ("The first robot", "The second robot")
    critical: str = "Is it critical to take one particular action here?"
    take_control: str = "Would you take control here?"


class PayRule(enum.Enum):
    """What someone earns who consented, was not screened out, and has not finished."""

    FULL = "full"
    """The whole base, and their bonuses so far."""
    PRORATED = "prorated"
    """The base times the share of their steps that is done, and their bonuses so far."""
    NOTHING = "nothing"


@dataclass(frozen=True)
class Pay:
    """`bonus` is paid for each tower or drive that scores more than `bonus_over` points.

    `unfinished` is by default `full` at a bench, and `prorated` online.
    """

    base: float = 0.0
    bonus: float = 0.0
    bonus_over: float = 0.0
    currency: str = "USD"
    unfinished: PayRule | None = None

    def __post_init__(self) -> None:
        if min(self.base, self.bonus) < 0:
            raise InputError(
                f"base and bonus cannot be negative, found {min(self.base, self.bonus):g}"
            )

    @property
    def has_amounts(self) -> bool:
        return bool(self.base or self.bonus)


@dataclass(frozen=True)
class Margins:
    """The largest differences that count as about equal: in scale points, and as a share of the
    reward's range.
    """

    preference: float = 0.5
    reward: float = 0.05

    def __post_init__(self) -> None:
        if min(self.preference, self.reward) <= 0:
            raise InputError(
                f"a margin must be above 0, found {min(self.preference, self.reward):g}"
            )


@dataclass(frozen=True)
class Completion:
    """What an online participant takes back to the recruiting platform."""

    code: str = ""
    url: str = ""

    def __post_init__(self) -> None:
        if self.url and not self.url.startswith(("https://", "http://")):
            raise InputError(f"url must start with https://, found {self.url!r}")


@dataclass(frozen=True)
class Recruiting:
    """`id_required` turns away a link with no id.

    `shared_browser` lets several people take part in one browser.
    """

    id_parameter: str = "PROLIFIC_PID"
    kept_parameters: tuple[str, ...] = ("STUDY_ID", "SESSION_ID")
    capacity: int = 1000
    dropout_minutes: float = 30.0
    finished: Completion = field(default_factory=Completion)
    screened_out: Completion = field(default_factory=Completion)
    declined: Completion = field(default_factory=Completion)
    id_required: bool = False
    shared_browser: bool = False

    @property
    def returns_to_platform(self) -> bool:
        """On a lab's shared browser, a code alone is for the experimenter."""
        endings = self.finished, self.screened_out, self.declined
        return any(ending.url or (ending.code and not self.shared_browser) for ending in endings)


@dataclass(frozen=True)
class Protocol:
    """docs/protocols.md explains each key."""

    kind: StudyKind
    title: str
    seed: int
    texts: Texts
    tasks: dict[str, Task] = field(default_factory=dict)
    require: RequiredVerdicts | None = None
    briefings: tuple[str, ...] = ()
    repeats: int = 1
    practice: tuple[str, ...] = ()
    comprehension: tuple[Question, ...] = ()
    demographics: tuple[Question, ...] = ()
    closing: tuple[Question, ...] = ()
    asking: QuestionTexts = field(default_factory=QuestionTexts)
    pay: Pay = field(default_factory=Pay)
    margins: Margins = field(default_factory=Margins)
    recruiting: Recruiting = field(default_factory=Recruiting)
    blinded: bool = True
    supervised: bool = False
    policies: dict[str, Policy] = field(default_factory=dict)
    factors: dict[str, Factor] = field(default_factory=dict)
    forms: tuple[FormSpec, ...] = ()
    scales: dict[str, RatingScale] = field(default_factory=dict)
    exclude: Exclusions = field(default_factory=Exclusions)
    language: str = "en"
    words: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._check_kind()
        if self.supervised and self.blinded:
            raise InputError(
                "supervised shows the operator the robot's type, so it needs `blinded: false`"
            )
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"repeats must be from 1 to {MAX_REPEATS}, found {self.repeats}")
        for key, names in (("factors", self.factors), ("scales", self.scales)):
            for name in (name for name in names if not _COLUMN.fullmatch(name)):
                raise InputError(
                    f"{key}: a name is a letter, then letters, digits and _, found {name!r}"
                )
        ids = [question.id for _, question in self.questions()]
        for name in ids:
            if ids.count(name) > 1:
                raise InputError(f"two questions have the id {name!r}")
        for question in self.comprehension:
            if not question.correct:
                raise InputError(
                    f"comprehension: the question {question.id!r} needs its correct answer"
                )
        factors = {
            name.lower() if name.lower() in GAME_FACTORS else name: each
            for name, each in self.factors.items()
        }
        object.__setattr__(self, "factors", factors)
        object.__setattr__(self, "words", checked_words(self.words))

    @functools.cached_property
    def wording(self) -> Words:
        return Words(self.words, self.names)

    def questions(self) -> Iterator[tuple[str, Question]]:
        """Every question that the file spells out, with its key."""
        lists = {
            "comprehension": self.comprehension,
            "demographics": self.demographics,
            "closing": self.closing,
        }
        lists |= {
            f"forms[{place}].questions": asked.questions for place, asked in enumerate(self.forms)
        }
        lists |= {f"scales.{name}.items": scale.items for name, scale in self.scales.items()}
        return (
            (f"{key}[{place}]", each)
            for key, questions in lists.items()
            for place, each in enumerate(questions)
        )

    def prose(self) -> Iterator[tuple[str, str]]:
        """Every text that a participant may read, with its key."""
        yield "title", self.title
        yield from ((f"texts.{key}", text) for key, text in vars(self.texts).items())
        yield from (
            (f"asking.{key}", text)
            for key, text in vars(self.asking).items()
            if isinstance(text, str)
        )
        yield from ((f"tasks.{name}.text", task.text) for name, task in self.tasks.items())
        for name, factor in self.factors.items():
            yield from (
                (f"factors.{name}.texts.{level}", text) for level, text in factor.texts.items()
            )
        for place, asked in enumerate(self.forms):
            yield from (
                (f"forms[{place}].title", asked.title),
                (f"forms[{place}].text", asked.text),
            )
        for key, question in self.questions():
            yield f"{key}.text", question.text
            for part in ("choices", "scale", "labels"):
                yield from (
                    (f"{key}.{part}[{at}]", text)
                    for at, text in enumerate(getattr(question, part) or ())
                )

    def _check_kind(self) -> None:
        if self.kind is not StudyKind.CUSTOM and (self.policies or self.factors):
            raise InputError(
                f"`kind: {self.kind.value}` brings its own policies and factors; remove it to give "
                "yours"
            )
        if self.kind is StudyKind.TRUST and len(self.briefings) != 2:
            raise InputError(f"briefings must name two files, found {len(self.briefings)}")
        if self.kind in (StudyKind.TOWERS, StudyKind.DRIVING) and not self.tasks:
            raise InputError("tasks: name at least one game")
        if self.kind is StudyKind.TOWERS and len(self.tasks) != 1:
            raise InputError(f"tasks: a tower study has one task, found {len(self.tasks)}")
        if self.kind in (StudyKind.DRIVING, StudyKind.TRUST) and self.supervised:
            raise InputError("supervised belongs to tower studies")
        if self.kind is not StudyKind.CUSTOM:
            return
        if not self.tasks:
            raise InputError("tasks: name at least one game, as in `tasks: {tower: {game: tower}}`")
        if self.policies and self.require:
            raise InputError("require: with `policies`, give each policy its own `require`")
        if self.briefings or self.asking != QuestionTexts():
            raise InputError(
                "briefings and asking belong to the papers' designs; give a `kind`, or ask under "
                "`forms`"
            )


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Name the protocol's `key` in any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
