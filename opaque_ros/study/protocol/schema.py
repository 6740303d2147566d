"""The top-level keys of a protocol file. docs/reference/protocols.md explains each one."""

import enum
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field

from opaque_ros.errors import InputError, choose
from opaque_ros.study.protocol.factors import Factor, FormSpec, Policy, Verdict
from opaque_ros.study.protocol.hypotheses import Exclusions, Hypothesis, PlannedSample
from opaque_ros.study.protocol.questions import Question, RatingScale
from opaque_ros.study.protocol.words import Words

ALGORITHMS = ("opaque", "transparent")
"""The paper's two policies, which a protocol has unless it lists `policies`."""
SCENES = ("passing", "turning", "parking")


class StudyKind(enum.Enum):
    """One of the papers' designs, which `reading` expands, or the protocol's own."""

    TOWERS = "towers"
    DRIVING = "driving"
    TRUST = "trust"
    CUSTOM = "custom"


@dataclass(frozen=True)
class RequiredVerdicts:
    """The `require` key of a protocol that has the paper's two policies."""

    opaque: Verdict
    transparent: Verdict


@dataclass(frozen=True)
class Task:
    """A game that participants play.

    Attributes:
        game: The name or the file of a game to solve.
        steps: The number of moves, in place of the game's.
        tables: In place of `game`, a policy table file for each of `ALGORITHMS`.
        scene: One of `SCENES`, which draws the game as a road.
        text: What stands above the game in a browser.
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
            found = ", ".join(self.tables)
            raise InputError(f"tables needs the keys opaque and transparent, found {found}")
        if self.scene:
            object.__setattr__(self, "scene", choose(self.scene, SCENES, "scene"))


@dataclass(frozen=True)
class Texts:
    """The longer texts that participants read, in Markdown."""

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
    """The `asking` key: the wording of the questions that the papers' designs ask."""

    guess: str = "Which type of robot did you just work with?"
    preference: str = "Which of the last two robots did you prefer?"
    preference_scale: tuple[str, str] = ("The first robot", "The second robot")
    critical: str = "Is it critical to take one particular action here?"
    take_control: str = "Would you take control here?"


class PayRule(enum.Enum):
    """How much of the pay a participant earns."""

    FULL = "full"
    """The whole base, and their bonuses so far."""
    PRORATED = "prorated"
    """The base times the share of their steps that is done, and their bonuses so far."""
    NOTHING = "nothing"


@dataclass(frozen=True)
class Pay:
    """What participants earn, in units of `currency`.

    Attributes:
        bonus: Paid for each game that scores more than `bonus_over` points.
        unfinished: The rule for dropouts. The default is `full` at a bench and `prorated` online.
    """

    base: float = 0.0
    bonus: float = 0.0
    bonus_over: float = 0.0
    currency: str = "USD"
    unfinished: PayRule | None = None

    def __post_init__(self) -> None:
        least = min(self.base, self.bonus)
        if least < 0:
            raise InputError(f"base and bonus cannot be negative, found {least:g}")

    @property
    def has_amounts(self) -> bool:
        return bool(self.base or self.bonus)


@dataclass(frozen=True)
class Margins:
    """The equivalence margins: in scale points, and as a share of the reward's range."""

    preference: float = 0.5
    reward: float = 0.05

    def __post_init__(self) -> None:
        least = min(self.preference, self.reward)
        if least <= 0:
            raise InputError(f"a margin must be above 0, found {least:g}")


@dataclass(frozen=True)
class Completion:
    """The completion code and the link that take a participant back to the recruiting platform."""

    code: str = ""
    url: str = ""

    def __post_init__(self) -> None:
        if self.url and not self.url.startswith(("https://", "http://")):
            raise InputError(f"url must start with https://, found {self.url!r}")


@dataclass(frozen=True)
class Recruiting:
    """How an online study admits participants.

    Attributes:
        id_parameter: The link's query parameter that holds the participant's id.
        kept_parameters: Other query parameters to store.
        capacity: The number of seats.
        dropout_minutes: How long someone may be silent before they count as a dropout.
        id_required: Whether a link with no id is turned away.
        shared_browser: Whether several people may take part in one browser.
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
        """Whether an ending leads to a platform. In a lab, a bare code is for the experimenter."""
        endings = self.finished, self.screened_out, self.declined
        return any(ending.url or (ending.code and not self.shared_browser) for ending in endings)


@dataclass(frozen=True)
class Protocol:
    """A whole protocol file.

    Building one does not validate it: `reading.read_protocol` does. A stored protocol must open
    whatever today's rules and word lists say.
    """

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
    hypotheses: dict[str, Hypothesis] = field(default_factory=dict)
    sample: PlannedSample | None = None
    titles: dict[str, str] = field(default_factory=dict)
    language: str = "en"
    words: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    keep_frames: bool = False

    @functools.cached_property
    def wording(self) -> Words:
        """The interface text, with this protocol's `words` and `names`."""
        return Words(self.words, self.names)

    def questions(self) -> Iterator[tuple[str, Question]]:
        """Every question in the file, with the path of its key."""
        lists = {
            "comprehension": self.comprehension,
            "demographics": self.demographics,
            "closing": self.closing,
        }
        for index, form in enumerate(self.forms):
            lists[f"forms[{index}].questions"] = form.questions
        for name, scale in self.scales.items():
            lists[f"scales.{name}.items"] = scale.items
        for key, questions in lists.items():
            for index, question in enumerate(questions):
                yield f"{key}[{index}]", question

    def participant_texts(self) -> Iterator[tuple[str, str]]:
        """Every text in the file that a participant may read, with the path of its key."""
        yield "title", self.title
        for section in ("texts", "asking"):
            for key, text in vars(getattr(self, section)).items():
                if isinstance(text, str):
                    yield f"{section}.{key}", text
        for name, task in self.tasks.items():
            yield f"tasks.{name}.text", task.text
        for name, factor in self.factors.items():
            for level, text in factor.texts.items():
                yield f"factors.{name}.texts.{level}", text
        for index, form in enumerate(self.forms):
            yield f"forms[{index}].title", form.title
            yield f"forms[{index}].text", form.text
        for key, question in self.questions():
            yield f"{key}.text", question.text
            for part in ("choices", "scale", "labels"):
                for index, text in enumerate(getattr(question, part) or ()):
                    yield f"{key}.{part}[{index}]", text
