import random
from collections import Counter

import pytest

from opaque_ros.people.built_in import LikelihoodBeliever, Uniform
from opaque_ros.people.game_view import RecordedMove
from opaque_ros.people.rational import Forgetful, Rational
from opaque_ros.people.simulation import SimulatedPerson
from tests.support.people import PUBLISHED_COPIER

BLIND = [PUBLISHED_COPIER, LikelihoodBeliever(1.0), Uniform()]


def after_one_round(people, table):
    return SimulatedPerson.begin(people, table).after(RecordedMove("red", "blue"))


@pytest.mark.parametrize("people", [*BLIND, Rational(0.3), Forgetful(0.5)], ids=lambda p: p.name)
def test_moves_are_drawn_as_often_as_their_probabilities_say(tables, people):
    person, rng = after_one_round(people, tables["opaque"]), random.Random(0)
    counts = Counter(person.draw_move(rng) for _ in range(4000))
    frequencies = {move: counts[move] / 4000 for move in person.choice.actions}
    assert frequencies == pytest.approx(person.probabilities(), abs=0.03)


@pytest.mark.parametrize("people", BLIND, ids=lambda people: people.name)
def test_people_who_do_not_know_the_policy_respond_alike_to_any_table(tables, people):
    opaque, transparent = (after_one_round(people, table) for table in tables.values())
    assert opaque.probabilities() == transparent.probabilities()
    assert opaque.belief == transparent.belief


def test_a_rational_person_follows_the_table_that_the_robot_plays(tables):
    rng = random.Random(0)
    for table in tables.values():
        person = SimulatedPerson.begin(Rational(lapse=0.0), table)
        assert person.draw_move(rng) == table.human_action(table.start)


def test_a_forgetful_person_falls_back_on_the_opening_move(tables):
    probabilities = after_one_round(Forgetful(0.25), tables["opaque"]).probabilities()
    assert probabilities == {"red": 0.25, "green": 0, "blue": 0.75, "yellow": 0}
