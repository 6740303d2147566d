"""Takes simulated participants through a protocol, by the same trial logic and store as real
ones.
"""

import random
from collections.abc import Sequence

from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.presets import POLICIES
from opaque_ros.study.design.steps import Form, Play, Purpose
from opaque_ros.study.design.trust_forms import queries
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import StudyKind
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.players import Player, PlayerKind
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Participant
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.state import Phase

_RATING_NOISE = 1.2
_SCALE_STEPS = 6
"""A rating leans and strays in steps of a scale from 1 to 7, whatever its own points."""


def rehearse(log: EventLog, plan: Plan, count: int, kinds: Sequence[PlayerKind], seed: int) -> None:
    """Add `count` simulated participants to `log`, taking `kinds` in turn."""
    session = BenchSession(log, plan) if plan.protocol.kind is StudyKind.TOWERS else None
    study = session.study if session else Study(log, plan)
    for number in range(len(study.roster.participants), len(study.roster.participants) + count):
        kind = kinds[number % len(kinds)]
        name = f"simulated-{kind.label}-{number + 1}"
        if session:
            session.enrol(name, simulated=True)
        else:
            study.enrol(name, simulated=True)
        participant = study.roster.participants[name]
        draw = random.Random(f"{seed}/{number}")
        person = _SimulatedParticipant(plan, participant, kind.player(draw), draw)
        while step := participant.step:
            if isinstance(step, Form) and session:
                session.answer(page_ticket(participant), person.answers(step))
            elif isinstance(step, Form):
                study.answer(participant, page_ticket(participant), person.answers(step))
            elif session:
                _build(session, person)
            else:
                game = plan.begin(step).replaying(participant.moves)
                action = person.move(game) if step.number else game.human_actions[0]
                study.move(participant, page_ticket(participant), action)


def _build(session: BenchSession, person: "_SimulatedParticipant") -> None:
    """Go on to the tower's end or its next probe.

    The camera and the arm are perfect; the demo exercises them.
    """
    trial = session.trial
    if not trial.state.playing:
        session.start_tower()
        trial.see(Sight(View.CLEAR))
    while (
        (tower := trial.state.tower)
        and trial.state.playing
        and trial.state.phase is not Phase.ASKING
    ):
        if trial.state.phase is Phase.CHOOSING:
            trial.decide(tower.proposed)
        elif trial.state.job:
            trial.arm_finished(trial.state.jobs)
        else:
            block = tower.chosen if tower.placed else person.move(tower.in_play)
            trial.see(Sight(View.CLEAR, (*tower.blocks, block)))


class _SimulatedParticipant:
    def __init__(
        self, plan: Plan, participant: Participant, player: Player, draw: random.Random
    ) -> None:
        self._plan, self._participant, self._player, self._draw = plan, participant, player, draw

    def move(self, game: GameInPlay) -> str:
        return self._player.move(game)

    def answers(self, form: Form) -> dict[str, str]:
        return {question.id: self._answer(form, question) for question in form.questions}

    def _answer(self, form: Form, question: Question) -> str:
        if question.correct or question.expect:
            return question.correct or question.expect
        if question.probe and not question.options:
            return " ".join(f"{100 * share:.4g}" for share in self._belief(form, question))
        if question.probe and not self._player.lapses():
            belief = self._belief(form, question)
            return question.choices[belief.index(max(belief))]
        if question.scale and form.about:
            return self._rating(form, question)
        if form.purpose in (Purpose.QUERY, Purpose.TEST) and not self._player.lapses():
            return question.choices[0 if self._worried(form, question.id) else -1]
        if question.between:
            return f"{sum(question.between) / 2:g}"
        return self._draw.choice(question.options or ("simulated",))

    def _belief(self, form: Form, question: Question) -> Sequence[float]:
        """In the game that the form is about.

        Before any game, every type is as likely as another.
        """
        if len(form.about) != 1 or self._plan.briefings:
            return [1 / len(question.choices)] * len(question.choices)
        play, moves = self._participant.latest_game()
        return self._player.belief(self._plan.begin(play).replaying(moves))

    def _rating(self, form: Form, question: Question) -> str:
        """Leans toward the second of a pair if it scored more, or toward games that met
        expectations.
        """
        games = [
            (play, done.reward)
            for _, play, done in self._participant.plays()
            if play.number in form.about
        ]
        if len(games) == 2 and form.purpose in (Purpose.PREFERENCE, Purpose.AFTER_PAIR):
            gap = games[1][1] - games[0][1]
        else:
            gap = sum(reward - self._expected(play) for play, reward in games)
        options = question.options[::-1] if question.reversed else question.options
        last = len(options) - 1
        leaning = (gap > 0) - (gap < 0) + self._draw.gauss(0, _RATING_NOISE)
        return options[min(last, max(0, round(last / 2 + leaning * last / _SCALE_STEPS)))]

    def _expected(self, play: Play) -> float:
        earned = [
            done.reward for _, own, done in self._participant.plays() if own.variant == play.variant
        ]
        return self._player.expects(self._plan.table(play), earned)

    def _worried(self, form: Form, key: str) -> bool:
        """A state matters if either policy holds it critical, and a policy is trusted only where it
        was seen.
        """
        matters = queries(self._plan)[key][1]
        if form.purpose is Purpose.QUERY:
            return matters
        seen = getattr(self._plan.briefings[POLICIES.index(form.policy)], form.exposure)
        return matters and key not in {exhibit.key for exhibit in seen}
