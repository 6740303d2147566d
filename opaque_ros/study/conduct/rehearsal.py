"""Takes simulated participants through a protocol, by the same trial logic and store as real ones."""

import enum
import random
from collections.abc import Sequence

from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.conduct.pages import ticket_of
from opaque_ros.study.conduct.session import Session
from opaque_ros.study.conduct.study import Study
from opaque_ros.study.design.agenda import POLICIES, YES, queries
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Kind
from opaque_ros.study.design.questions import SCALE, Question
from opaque_ros.study.design.steps import Form, Purpose
from opaque_ros.study.storage.participant import Participant
from opaque_ros.study.storage.store import EventLog
from opaque_ros.trial._game_in_play import GameInPlay
from opaque_ros.trial.state import Phase

_SLIP = 0.3
_FORGETTING = 0.5
_RATING_NOISE = 1.2


class Temperament(enum.Enum):
    RATIONAL = "rational"
    """Plays the table's human move."""
    NOISY = "noisy"
    """Plays a random move three times in ten."""
    FORGETFUL = "forgetful"
    """Half of the time forgets what has happened, and plays the opening move again."""


def rehearse(log: EventLog, plan: Plan, count: int, temperaments: Sequence[Temperament], seed: int) -> None:
    """Add `count` simulated participants to `log`, taking the temperaments in turn."""
    session = Session(log, plan) if plan.protocol.kind is Kind.TOWERS else None
    study = session.study if session else Study(log, plan)
    for number in range(len(study.roster.participants), len(study.roster.participants) + count):
        temperament = temperaments[number % len(temperaments)]
        name = f"simulated-{temperament.value}-{number + 1}"
        if session:
            session.enrol(name, simulated=True)
        else:
            study.enrol(name, simulated=True)
        participant = study.roster.participants[name]
        person = _SimulatedParticipant(plan, participant, temperament, random.Random(f"{seed}/{number}"))
        while step := participant.step:
            if isinstance(step, Form):
                study.answer(participant, ticket_of(participant), person.answers(step))
            elif session:
                _build(session, person)
            else:
                game = plan.begin(step).replaying(participant.moves)
                action = person.move(game) if step.number else game.human_actions[0]
                study.move(participant, ticket_of(participant), action)


def _build(session: Session, person: "_SimulatedParticipant") -> None:
    """The camera and the arm are perfect here; the demo is what exercises them."""
    trial = session.trial
    session.start_tower()
    trial.see(Sight(View.CLEAR))
    while (tower := trial.state.tower) and trial.state.playing:
        if trial.state.phase is Phase.CHOOSING:
            trial.decide(tower.proposed)
        elif trial.state.job:
            trial.arm_finished(trial.state.jobs)
        else:
            block = tower.chosen if tower.placed else person.move(tower.in_play)
            trial.see(Sight(View.CLEAR, (*tower.blocks, block)))


class _SimulatedParticipant:
    def __init__(self, plan: Plan, participant: Participant, temperament: Temperament, draw: random.Random) -> None:
        self._plan, self._participant, self._temperament, self._draw = plan, participant, temperament, draw

    def move(self, game: GameInPlay) -> str:
        table = game.table
        if not self._lapses():
            return table.human_action(game.situation)
        opening = table.human_action(table.start)
        if self._temperament is Temperament.NOISY or opening not in game.human_actions:
            return self._draw.choice(game.human_actions)
        return opening

    def answers(self, form: Form) -> dict[str, str]:
        return {question.id: self._answer(form, question) for question in form.questions}

    def _lapses(self) -> bool:
        chance = {Temperament.NOISY: _SLIP, Temperament.FORGETFUL: _FORGETTING}.get(self._temperament, 0.0)
        return self._draw.random() < chance

    def _answer(self, form: Form, question: Question) -> str:
        if form.purpose is Purpose.PREFERENCE:
            return self._preference()
        if question.correct:
            return question.correct
        if form.purpose is Purpose.GUESS and not self._lapses():
            return self._guess()
        if form.purpose in (Purpose.QUERY, Purpose.TEST) and not self._lapses():
            return YES if self._worried(form, question.id) else question.choices[-1]
        if question.between:
            return f"{sum(question.between) / 2:g}"
        return self._draw.choice(question.choices or (SCALE if question.scale else ("simulated",)))

    def _guess(self) -> str:
        *_, (_, play, done) = self._participant.plays()
        belief = self._plan.begin(play).replaying(done.moves).situation.belief
        return self._plan.game(play.task).types[belief.index(max(belief))]

    def _preference(self) -> str:
        """Leans toward the second of two towers if it scored more, or toward a drive that met expectations."""
        *earlier, (_, play, done) = self._participant.plays()
        towers = self._plan.protocol.kind is Kind.TOWERS
        gap = done.reward - (earlier[-1][2].reward if towers else self._plan.table(play).verdicts.expected_reward)
        return SCALE[min(6, max(0, round(3 + (gap > 0) - (gap < 0) + self._draw.gauss(0, _RATING_NOISE))))]

    def _worried(self, form: Form, key: str) -> bool:
        """A state matters if either policy holds it critical, and a policy is trusted only where it was seen."""
        matters = queries(self._plan)[key][1]
        if form.purpose is Purpose.QUERY:
            return matters
        seen = getattr(self._plan.briefings[POLICIES.index(form.policy)], form.exposure)
        return matters and key not in {exhibit.key for exhibit in seen}
