import pytest

from opaque_ros.errors import InputError
from opaque_ros.study.session.study import Study, load_plan_for
from tests.support.protocols import HINTED, custom_plan, form, write_protocol

RATING = {"scale": ["low", "high"]}
DESIGN = HINTED | {
    "scales": {"trust": {"ends": ["low", "high"], "items": [{"id": "rely", "text": "Rely?"}]}},
    "forms": [
        {"when": "start", "scales": ["trust"]},
        form("after_game", id="liking", **RATING),
        form("after_game", id="surprise", **RATING) | {"only": {"policy": ["opaque"]}},
        form("after_game", id="preference", **RATING),
        form("end", id="remarks") | {"scales": ["trust"]},
    ],
}
POLICIES = {"policy": ["opaque", "transparent"]}
MORE_REWARD = {"measure": "reward", "compare": POLICIES, "expect": "greater"}


def stating(**changes):
    keys = {key: value for key, value in (MORE_REWARD | changes).items() if value is not None}
    return DESIGN | {"hypotheses": {"mine": keys}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"measure": "likng"}, "measure: unknown measure 'likng'.*reward.*liking"),
        ({"measure": "remarks"}, "measure: unknown measure 'remarks'"),
        ({"expect": "bigger"}, "expect: .*greater, less, different, equivalent"),
        ({"expect": "equivalent"}, "margin: give one"),
        ({"margin": 1}, "margin: give one"),
        ({"expect": "equivalent", "margin": 0}, "margin: must be above 0"),
        ({"measure": "liking", "expect": "equivalent", "margin": 6}, "margin: .*from 1 to 7"),
        ({"against": 3}, "exactly one of compare, against and interaction"),
        ({"compare": None, "measure": "liking", "against": 50}, "against: .*from 1 to 7"),
        ({"compare": {"polcy": ["a", "b"]}}, "compare: .*'polcy'.*hint, policy, robot_type"),
        ({"compare": {"policy": ["opaque", "shy"]}}, "compare: .*'shy'.*opaque, transparent"),
        ({"compare": {"policy": ["opaque", "Opaque"]}}, "compare: 'opaque' is named twice"),
        ({"compare": {"policy": ["opaque"]}}, "compare: policy: name at least two of opaque, tr"),
        ({"at": {"policy": "opaque"}}, "at: 'policy' is named twice"),
        ({"at": {"hint": "told", "Hint": "untold"}}, "at: 'hint' is named twice"),
        ({"at": {"hint": "whispered"}}, "at: .*'whispered'.*told, untold"),
        ({"measure": "surprise"}, "compare: surprise is not measured .* of policy; choose from"),
        ({"measure": "trust"}, "compare: trust is not measured .* choose from hint, when_asked"),
        ({"compare": None, "interaction": ["policy", "hint"]}, "expect: an interaction can only"),
        ({"compare": None, "interaction": ["hint"], "expect": "different"}, "at least two of"),
        ({"covariates": ["liking"]}, "covariates: .*`when: start`.*choose from trust"),
        ({"measure": "trust", "compare": {"hint": ["told", "untold"]}}, "must not be averaged"),
        (
            {
                "measure": "trust",
                "compare": {"when_asked": ["end", "start"]},
                "covariates": ["trust"],
            },
            "covariates: the pre-test of trust is in the outcome",
        ),
    ],
)
def test_a_hypothesis_that_cannot_be_tested_is_refused_with_its_key(tmp_path, changes, message):
    with pytest.raises(InputError, match=rf"mine\.yaml: hypotheses\.mine\W.*{message}"):
        custom_plan(tmp_path, **stating(**changes))


def test_a_cell_that_no_game_has_is_refused(tmp_path):
    hypothesis = MORE_REWARD | {"measure": "belief", "at": {"length": 2, "move_number": 2}}
    with pytest.raises(InputError, match="never measured at policy, length, move number"):
        custom_plan(
            tmp_path,
            factors={"length": {"levels": [2, 3]}},
            forms=[form("between_moves", id="belief", probe="slider")],
            hypotheses={"mine": hypothesis},
        )


def test_a_scale_before_and_after_each_block_is_not_averaged_over_both(tmp_path):
    keys = stating(measure="trust", compare=None, against=4)
    keys["forms"] = [
        {"when": when, "scales": ["trust"]} for when in ("before_block", "after_block")
    ]
    with pytest.raises(InputError, match=r"give `at: \{when_asked: after_block\}`"):
        custom_plan(tmp_path, **keys)


def test_names_are_spelt_as_the_design_spells_them_and_a_question_is_known_by_its_id(tmp_path):
    keys = stating(
        measure="preference", compare=None, interaction=["Policy", "HINT"], expect="different"
    )
    hypothesis = custom_plan(tmp_path, **keys).design.hypotheses["mine"]
    assert hypothesis.measure == "preference_2"
    assert hypothesis.compare == {"policy": ("opaque", "transparent"), "hint": ("told", "untold")}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (stating(), stating(expect="less")),
        (stating(), DESIGN),
        (DESIGN, stating()),
        ({"kind": "towers"}, {"kind": "towers", "hypotheses": {"H1": MORE_REWARD}}),
        ({"sample": {"size": 8}}, {"sample": {"size": 12}}),
    ],
)
def test_hypotheses_and_the_sample_size_are_fixed_once_anyone_enrols(tmp_path, log, before, after):
    def adopt(keys):
        return Study(log, load_plan_for(write_protocol(tmp_path, **keys), log.path))

    adopt(after)
    adopt(before).enrol("first")
    adopt(before | {"titles": {"reward": "Team score"}})
    with pytest.raises(InputError, match=r"\((hypotheses|sample) changed\)"):
        adopt(after)
