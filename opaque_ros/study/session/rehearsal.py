"""Take simulated participants through a plan, with the same logic and store as real ones."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.people.built_in import Copier, LearningCopier, LikelihoodBeliever, Uniform
from opaque_ros.people.game_view import RecordedMove
from opaque_ros.people.model import Experience, People, learns_between_games, parameters_of
from opaque_ros.people.population import Population, load_people
from opaque_ros.people.rational import Forgetful, Rational
from opaque_ros.people.simulation import SimulatedPerson
from opaque_ros.perception.sight import Sight, View
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.agenda import queries
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Form
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.protocol.factors import Purpose, When
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.session.bench import BenchSession, bench_problem
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Participant
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.state import Phase

_CARELESS_ANSWER_PROBABILITY = 0.2
_PROBE_NOISE = 0.1
"""The standard deviation of the noise on each share of a stated belief."""
_MIN_SHARE = 1e-6
_BELIEVER = LikelihoodBeliever(precision=1.0)
_RATING_NOISE_STEPS = 1.2
_REFERENCE_SCALE_STEPS = 6
"""A rating's bias and noise are in steps of a 7-point scale, and are rescaled for any other."""


@dataclass(frozen=True)
class PlayerKind:
    """A kind of simulated participant, as `--people` names it.

    Attributes:
        individuals: Each gives a model of people for a game. A participant is one of them.
        knows_policy: Whether they know the robot's policy, as no real participant does.
        careless_probability: How often they answer a question at random.
    """

    name: str
    individuals: Sequence[Callable[[Game], People]]
    knows_policy: bool = False
    careless_probability: float = _CARELESS_ANSWER_PROBABILITY

    @classmethod
    def of(cls, population: Population) -> "PlayerKind":
        """Return the participants that a people file describes."""
        individuals = population.individuals or [population.people]
        return cls(population.people.name, [_in_any_game(people) for people in individuals])

    @property
    def label(self) -> str:
        """The kind as it appears in participants' ids. Both copiers are `copier` there."""
        if self.knows_policy:
            return f"{self.name}-knows-policy"
        return Copier.name if self.name == LearningCopier.name else self.name

    def player(self, rng: random.Random) -> "Player":
        """Draw one participant. Those who know the policy are all alike."""
        individual = self.individuals[0] if self.knows_policy else rng.choice(self.individuals)
        return Player(self, individual, rng)


@dataclass
class Player:
    """One simulated participant, across all the games of a study.

    Attributes:
        experience: What they have kept from their first `games_learnt` games, by task.
        task: That of the game that they are playing, or last played.
    """

    kind: PlayerKind
    model_for: Callable[[Game], People]
    rng: random.Random
    experience: dict[str, Experience] = field(default_factory=dict)
    games_learnt: int = 0
    task: str = ""

    def prepare(self, plan: Plan, participant: Participant, task: str) -> None:
        """Learn from the games that they have finished, before they move in one of this task."""
        for _, play, result in list(participant.plays())[self.games_learnt :]:
            self.task = play.task
            self.games_learnt += 1
            if learns_between_games(type(self.model_for(plan.table(play).game))):
                person = self._person_after(plan.begin(play, result.moves))
                earlier = self.experience.get(play.task)
                self.experience[play.task] = person.people.learn(earlier, person.seen)
        self.task = task

    def move(self, game: GameInPlay) -> str:
        """Draw their next move."""
        return self._person_after(game).draw_move(self.rng)

    def belief(self, game: GameInPlay) -> Sequence[float]:
        """Return the probability that they would state for each robot type."""
        if self.kind.knows_policy:
            return game.situation.belief
        belief = self._person_after(game).belief
        if belief is None:
            # People whose model has no belief weigh what they saw by the game's likelihoods.
            belief = _BELIEVER.belief(self._person_after(game, _BELIEVER).memory)
        noisy = [max(share + self.rng.gauss(0, _PROBE_NOISE), _MIN_SHARE) for share in belief]
        return [share / sum(noisy) for share in noisy]

    def expects(self, table: PolicyTable, earned: Sequence[float]) -> float:
        """Return the reward that they expect of a game in which they have `earned` these."""
        return table.verdicts.expected_reward if self.kind.knows_policy else fmean(earned)

    def lapses(self) -> bool:
        """Draw whether they answer the next question at random."""
        return self.rng.random() < self.kind.careless_probability

    def _person_after(self, game: GameInPlay, people: People | None = None) -> SimulatedPerson:
        """Return them, or someone of another model, after the game's moves so far."""
        people = people or self.model_for(game.table.game)
        person = SimulatedPerson.begin(people, game.table, self.experience.get(self.task))
        for move, arrival in zip(game.moves, game.trail[1:], strict=True):
            outcome = (arrival.state, json.loads(move.outcome)[1]) if move.outcome else None
            person = person.after(RecordedMove(move.human, move.robot, outcome))
        return person


def _in_any_game(people: People) -> Callable[[Game], People]:
    return lambda game: people


def _default_copier(game: Game) -> Copier:
    opening = dict.fromkeys(game.human_actions, 1 / len(game.human_actions))
    return Copier(opening, after_match=0.95, after_miss=0.8)


def _default_learner(game: Game) -> LearningCopier:
    """It learns about as the participants of the published tower study did."""
    return LearningCopier(**parameters_of(_default_copier(game)), habit=0.02, ambition=0.15)


def _knowing_kind(name: str, people: Rational) -> PlayerKind:
    individuals = [_in_any_game(people)]
    return PlayerKind(name, individuals, knows_policy=True, careless_probability=people.lapse)


RATIONAL = _knowing_kind("rational", Rational(lapse=0.0))
NOISY = _knowing_kind("noisy", Rational(lapse=0.3))
FORGETFUL = _knowing_kind("forgetful", Forgetful(lapse=0.5))
KNOWING_KINDS = (RATIONAL, NOISY, FORGETFUL)
_BLIND_KINDS = (
    PlayerKind("learning-copier", [_default_learner]),
    PlayerKind("copier", [_default_copier]),
    PlayerKind("believer", [_in_any_game(_BELIEVER)]),
    PlayerKind("uniform", [_in_any_game(Uniform())]),
)
_KINDS = {kind.name: kind for kind in (*_BLIND_KINDS, *KNOWING_KINDS)}


def load_population(path: Path, plan: Plan) -> Population:
    """Read a people file, and check it against every game of a study.

    Raises:
        InputError: If the file is bad, or names a move that one of the games does not have.
    """
    population = load_people(path)
    for variant in plan.tables:
        Population(population.people).for_game(plan.game(variant), f"{path}, in the task {variant}")
    return population


def player_kinds(option: str, plan: Plan) -> tuple[list[PlayerKind], str]:
    """Parse `--people`, which is a people file or a comma-separated list of kinds.

    Returns:
        The kinds, and the `file.py:Class` of a user's model, or "" if there is none.

    Raises:
        InputError: If the file is bad or a kind is unknown.
    """
    path = Path(option)
    if path.suffix or path.parent.name:
        population = load_population(path, plan)
        return [PlayerKind.of(population)], population.code
    try:
        return [_KINDS[choose(name, _KINDS, "kind of people")] for name in option.split(",")], ""
    except InputError as error:
        raise InputError(f"--people: {error}, or give a file") from None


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
            if isinstance(step, Form):
                answers = {item.id: respondent.answer(step, item) for item in step.questions}
                if bench:
                    bench.answer(ticket, answers)
                else:
                    study.answer(participant, ticket, answers)
                continue
            player.prepare(plan, participant, step.task)
            if bench:
                _play_at_bench(bench, player)
            else:
                game = plan.begin(step, participant.moves)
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


@dataclass(frozen=True)
class _Respondent:
    """Fills in a simulated participant's forms. It reads no text, and passes every check."""

    plan: Plan
    participant: Participant
    player: Player

    def answer(self, form: Form, question: Question) -> str:
        if question.correct or question.expect:
            return question.correct or question.expect
        if question.probe and not question.options:
            return " ".join(f"{100 * share:.4g}" for share in self._belief(form, question))
        if question.probe and not self.player.lapses():
            belief = self._belief(form, question)
            return question.choices[belief.index(max(belief))]
        if question.scale and form.about:
            return self._rating(form, question)
        if form.purpose in (Purpose.QUERY, Purpose.TEST) and not self.player.lapses():
            # They recognise a critical state, and take control there unless they saw it handled.
            (yes, no), (_, is_critical) = question.choices, queries(self.plan)[question.id]
            briefing = self.plan.briefings_by_policy.get(form.policy)
            shown = {state.key for state in getattr(briefing, form.exposure, ())}
            return yes if is_critical and question.id not in shown else no
        if question.between:
            return f"{sum(question.between) / 2:g}"
        return self.player.rng.choice(question.options or ("simulated",))

    def _belief(self, form: Form, question: Question) -> Sequence[float]:
        """Their belief in the form's game, which is uniform unless it is about exactly one."""
        if len(form.about) != 1 or self.plan.briefings:
            return [1 / len(question.choices)] * len(question.choices)
        play, moves = self.participant.latest_game()
        return self.player.belief(self.plan.begin(play, moves))

    def _rating(self, form: Form, question: Question) -> str:
        """Favour the second game of a pair if it scored more, or games that beat expectations."""
        so_far = [(play, result.reward) for _, play, result in self.participant.plays()]
        rewards = [(play, reward) for play, reward in so_far if play.number in form.about]
        if len(rewards) == 2 and form.purpose in (Purpose.PREFERENCE, When.AFTER_PAIR):
            (_, first), (_, second) = rewards
            advantage = second - first
        else:
            advantage = 0
            for play, reward in rewards:
                earned = [points for earlier, points in so_far if earlier.variant == play.variant]
                advantage += reward - self.player.expects(self.plan.table(play), earned)
        sign = (advantage > 0) - (advantage < 0)
        steps = sign + self.player.rng.gauss(0, _RATING_NOISE_STEPS)
        options = question.options[::-1] if question.reversed else question.options
        last = len(options) - 1
        index = round(last / 2 + steps * last / _REFERENCE_SCALE_STEPS)
        return options[min(last, max(0, index))]
