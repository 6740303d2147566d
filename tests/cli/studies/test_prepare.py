import json

from opaque_ros.cli.main import main
from opaque_ros.study.design.loading import load_plan
from tests.support.protocols import HINTED, write_protocol


def test_a_copy_takes_its_game_and_pictures_along_and_overwrites_nothing(tmp_path, capsys):
    copy = tmp_path / "study" / "mine.yaml"
    assert main(["study", "new", "many-types", "--output", str(copy)]) == 0
    assert load_plan(str(copy)).pictures == load_plan("many-types").pictures != {}
    (copy.parent / "pictures" / "three-types.svg").write_text("mine")
    assert main(["study", "new", "many-types", "--output", str(copy.with_name("next.yaml"))]) == 2
    assert "three-types.svg exists already" in capsys.readouterr().err
    assert not copy.with_name("next.yaml").exists()


def test_the_schedule_says_how_many_participants_balance_it(tmp_path, capsys):
    assert main(["study", "schedule", write_protocol(tmp_path, **HINTED), "--seats", "10"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "hint seats told 5 untold 5" in printed
    assert "Every 8 complete participants balance the schedule." in printed
    assert "These 10 seats do not; try --seats 16." in printed


def test_a_sample_size_by_formula_is_rounded_up_to_balance_the_protocol_that_is_named(capsys):
    for protocol, balanced in (("towers", 36), ("lengths", 40)):
        assert main(["study", "power", protocol, "--effect", "0.5"]) == 0
        printed = capsys.readouterr().out
        assert printed.startswith("34 complete participants")
        assert f"{balanced} balance the schedule of {protocol}." in printed


def test_the_formula_sizes_each_hypothesis_by_its_groups_its_sides_and_holms_alpha(
    capsys, tmp_path
):
    hint, policy = {"hint": ["told", "untold"]}, {"policy": ["opaque", "transparent"]}
    hypotheses = {
        "between": {"compare": hint, "expect": "greater"},
        "in_one_group": {"compare": policy, "at": {"hint": "told"}, "expect": "different"},
    }
    hypotheses = {name: {"measure": "reward", **keys} for name, keys in hypotheses.items()}
    protocol = write_protocol(tmp_path, hypotheses=hypotheses, **HINTED)
    assert main(["study", "power", protocol, "--difference", "1", "--sd", "2", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["participants"], result["groups"]) == (128, 2)
    # One side at 0.025 is two at 0.05, and a paired test at 0.025 takes 41 in the one group.
    needed = {name: sized["participants"] for name, sized in result["hypotheses"].items()}
    assert needed == {"between": 128, "in_one_group": 82}
