"""Take simulated participants through a plan, with the same logic and store as real ones."""

import random
from collections.abc import Sequence

from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.design.trust_forms import queries
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.protocol.factors import Purpose, When
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.session.bench import BenchSession, bench_problem
from opaque_ros.study.session.players import Player, PlayerKind
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Participant
from opaque_ros.trial.state import Phase

_RATING_NOISE_STEPS = 1.2
_REFERENCE_SCALE_STEPS = 6
"""A rating's bias and noise are in steps of a 7-point scale, and are rescaled for any other."""


def rehearse(log: EventLog, plan: Plan, count: int, kinds: Sequence[PlayerKind], seed: int) -> None:
    """Add `count` simulated participants to `log`, taking the `kinds` in turn."""
    bench = None if bench_problem(plan) else BenchSession(log, plan)
    study = bench.study if bench else Study(log, plan)
    plan = study.roster.plan  # As a study does, this plays the tables as they are stored.
    enrolled = len(study.roster.participants)
    for index in range(enrolled, enrolled + count):
        kind = kinds[index % len(kinds)]
        participant_id = f"simulated-{kind.label}-{index + 1}"
        (bench or study).enrol(participant_id, simulated=True)
        participant = study.roster.participants[participant_id]
        player = kind.player(random.Random(f"{seed}/{index}"))
        respondent = _Respondent(plan, participant, player)
        while step := participant.step:
            ticket = page_ticket(participant)
            if isinstance(step, Play):
                player.prepare(plan, participant, step.task)
            if bench and isinstance(step, Form):
                bench.answer(ticket, respondent.answers(step))
            elif bench:
                _play_at_bench(bench, player)
            elif isinstance(step, Form):
                study.answer(participant, ticket, respondent.answers(step))
            else:
                game = plan.begin(step).replaying(participant.moves)
                action = game.human_actions[0] if step.is_practice else player.move(game)
                study.move(participant, ticket, action)


def _play_at_bench(bench: BenchSession, player: Player) -> None:
    """Play up to the game's end or its next probe, with a perfect camera and arm."""
    trial = bench.trial
    if not trial.state.playing:
        bench.start_episode()
        trial.see(Sight(View.CLEAR))
    while trial.state.episode and trial.state.playing and trial.state.phase is not Phase.ASKING:
        episode = trial.state.episode
        if trial.state.phase is Phase.CHOOSING:
            trial.decide(episode.proposed)
        elif trial.state.job:
            trial.arm_finished(trial.state.jobs)
        elif not episode.plane:
            block = episode.chosen if episode.person_move else player.move(episode.in_play)
            trial.see(Sight(View.CLEAR, (*episode.moves, block)))
        elif trial.state.phase is Phase.PERSON:
            trial.steer(player.move(episode.in_play))
        else:
            trial.see(Sight(View.CLEAR))


class _Respondent:
    """Fills in a simulated participant's forms. It reads no text, and passes every check."""

    def __init__(self, plan: Plan, participant: Participant, player: Player) -> None:
        self._plan = plan
        self._participant = participant
        self._player = player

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
            yes, no = question.choices
            return yes if self._says_yes(form, question.id) else no
        if question.between:
            return f"{sum(question.between) / 2:g}"
        return self._player.rng.choice(question.options or ("simulated",))

    def _belief(self, form: Form, question: Question) -> Sequence[float]:
        """Their belief in the form's game, which is uniform unless it is about exactly one."""
        if len(form.about) != 1 or self._plan.briefings:
            return [1 / len(question.choices)] * len(question.choices)
        play, moves = self._participant.latest_game()
        return self._player.belief(self._plan.begin(play).replaying(moves))

    def _rating(self, form: Form, question: Question) -> str:
        """Favour the second game of a pair if it scored more, or games that beat expectations."""
        rewards = [
            (play, result.reward)
            for _, play, result in self._participant.plays()
            if play.number in form.about
        ]
        if len(rewards) == 2 and form.purpose in (Purpose.PREFERENCE, When.AFTER_PAIR):
            (_, first), (_, second) = rewards
            advantage = second - first
        else:
            advantage = sum(reward - self._expected_reward(play) for play, reward in rewards)
        sign = (advantage > 0) - (advantage < 0)
        steps = sign + self._player.rng.gauss(0, _RATING_NOISE_STEPS)
        options = question.options[::-1] if question.reversed else question.options
        last = len(options) - 1
        index = round(last / 2 + steps * last / _REFERENCE_SCALE_STEPS)
        return options[min(last, max(0, index))]

    def _expected_reward(self, play: Play) -> float:
        earned = [
            result.reward
            for _, earlier, result in self._participant.plays()
            if earlier.variant == play.variant
        ]
        return self._player.expects(self._plan.table(play), earned)

    def _says_yes(self, form: Form, state_key: str) -> bool:
        """They recognise a critical state, and take control there unless they saw it handled."""
        _, is_critical = queries(self._plan)[state_key]
        if form.purpose is Purpose.QUERY:
            return is_critical
        shown = getattr(self._plan.briefings_by_policy[form.policy], form.exposure)
        return is_critical and state_key not in {state.key for state in shown}
