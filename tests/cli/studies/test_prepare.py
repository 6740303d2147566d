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
