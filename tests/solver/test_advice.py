import pytest

from opaque_ros.games import Human, load_game
from opaque_ros.solver import Crossover, Length, OptimalPolicies, Verdicts, advise, advise_on_length, solve

KINDS = {kind.value[0]: kind for kind in OptimalPolicies}


def verdicts(letter):
    return Verdicts(1, 1, letter != "t", False, KINDS[letter])


def lengths(letters):
    return Crossover(tuple(Length(steps, verdicts(letter), 0) for steps, letter in enumerate(letters, 1)))


def test_a_verdict_that_flips_back_is_spelt_out():
    assert advise_on_length(lengths("ootott"), planned=4) == (
        "Transparency is first needed at 3 steps, but not in every longer game. "
        "For 1–2 or 4 steps, keep the robot opaque. For 3 or 5–6 steps, make the robot transparent. "
        "This game has 4 steps: keep the robot opaque."
    )


def test_a_tie_is_no_crossover():
    assert lengths("oee").steps is None
    assert advise_on_length(lengths("oee")).startswith("Transparency is never needed, up to 3 steps. For 1 step, keep")


@pytest.mark.parametrize(("price", "words"), [(1.5, "costs the team 1.5"), (0, "nothing"), (-2, "gains the team 2")])
def test_the_price_is_put_in_words(price, words):
    assert words in advise(verdicts("o"), price)


def test_a_negative_price_comes_before_the_verdict():
    assert advise(verdicts("o"), -2).startswith("Use the transparent baseline")


@pytest.mark.parametrize(("name", "is_overlooked"), [("handover", True), ("tower", False)])
def test_an_opaque_policy_owns_up_to_clues_that_its_partner_ignores(name, is_overlooked):
    solution = solve(load_game(name).replace(human=Human("incremental", 0.2)))
    assert solution.verdicts.rationally_opaque
    told = advise(solution.verdicts, None, trade_off=solution.trade_off())
    assert ("an ideal observer would learn 0.397 bits" in told) == is_overlooked


def test_the_baseline_is_not_mistaken_for_advice():
    assert "Make the robot transparent" in advise(verdicts("t"), 1)
    assert "Make the robot transparent" not in advise(verdicts("t"), 1, transparent=True)
