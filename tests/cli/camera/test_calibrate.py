import json

import cv2
import pytest

from opaque_ros.cli.main import main
from opaque_ros.perception.calibration.file import load_calibration
from tests.support.painted_scenes import KNOWN, PAINTS, PaintedScene

COMMAND = "calibrate known.png --blocks red,green,blue,yellow --box 297 227 343 433"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("known.png", PaintedScene().picture(KNOWN))
    return tmp_path


def test_one_picture_makes_a_calibration(capsys):
    assert main(f"{COMMAND} --person-zone 430 20.4 640 440 --output rig.yaml --json".split()) == 0
    assert json.loads(capsys.readouterr().out)["blocks"] == list(KNOWN)
    assert load_calibration("rig.yaml").person_zone == (430, 20, 640, 440)


def test_json_alone_writes_nothing(folder, capsys):
    assert main(f"{COMMAND} --json".split()) == 0
    assert json.loads(capsys.readouterr().out)["output"] is None
    assert [path.name for path in folder.iterdir()] == ["known.png"]


def test_refining_adds_to_the_file_and_warns_of_close_colours(capsys):
    cv2.imwrite(
        "more.png", PaintedScene(PAINTS | {"scarlet": (205, 55, 30)}).picture(["scarlet", "blue"])
    )
    main(f"{COMMAND} --output rig.yaml".split())
    more = "calibrate more.png --blocks scarlet,blue --box 297 327 343 433 --refine rig.yaml"
    assert main(more.split()) == 0
    assert load_calibration("rig.yaml").names == (*KNOWN, "scarlet")
    assert "warning: red and scarlet are" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (COMMAND, "give --output"),
        (f"{COMMAND} --output known.png", "would overwrite the picture"),
        (f"{COMMAND} --output rig.yaml --blocks red,green", "known.png: "),
        (f"{COMMAND} --output rig.yaml --box 1 2 3 inf", "invalid pixel value"),
        (f"{COMMAND.replace('known', 'absent')} --output rig.yaml", "absent.png: No such file"),
        ("calibrate known.png --box 297 227 343 433 --output rig.yaml", "give --blocks"),
    ],
)
def test_bad_input_exits_2_and_keeps_the_old_file(folder, capsys, command, message):
    (folder / "rig.yaml").write_text("old")
    assert main([*command.split(), "--force"]) == 2
    printed = capsys.readouterr()
    assert (printed.out, (folder / "rig.yaml").read_text()) == ("", "old")
    assert message in printed.err


def test_a_list_from_the_top_down_is_questioned_until_the_names_are_kept(folder, capsys):
    upside_down = f"{COMMAND} --blocks yellow,blue,green,red --output rig.yaml"
    assert main(upside_down.split()) == 2
    assert "Did you mean --blocks red,green,blue,yellow?" in capsys.readouterr().err
    assert not (folder / "rig.yaml").exists()
    assert main(f"{upside_down} --keep-names".split()) == 0
    assert "yellow looks red" in capsys.readouterr().err


def test_a_refusal_draws_what_was_seen_and_says_what_to_change(capsys):
    assert main(f"{COMMAND} --blocks red,green --output rig.yaml --draw seen.png".split()) == 2
    assert "plain sheet" in capsys.readouterr().err
    assert cv2.absdiff(cv2.imread("seen.png"), cv2.imread("known.png"))[230:430, 290:350].any()


def test_a_picture_of_the_empty_place_is_kept():
    cv2.imwrite("empty.png", PaintedScene().picture())
    assert main(f"{COMMAND} --empty empty.png --output rig.yaml".split()) == 0
    assert load_calibration("rig.yaml").empty


def test_a_calibration_is_replaced_only_when_forced_and_keeps_its_zone_when_refined(folder, capsys):
    assert main(f"{COMMAND} --person-zone 430 20 640 440 --output rig.yaml".split()) == 0
    with (folder / "rig.yaml").open("a") as file:
        file.write("# The bench by the window.\n")
    for command in (COMMAND, "calibrate known.png --no-browser"):
        assert main(f"{command} --output rig.yaml".split()) == 2
        assert "--refine rig.yaml" in capsys.readouterr().err
    assert main(f"{COMMAND} --refine rig.yaml --output rig.yaml".split()) == 0
    assert load_calibration("rig.yaml").person_zone == (430, 20, 640, 440)
    assert main(f"{COMMAND} --output rig.yaml".split()) == 2
    assert main(f"{COMMAND} --output rig.yaml --force".split()) == 0
    assert load_calibration("rig.yaml").person_zone is None


def test_a_file_of_another_kind_is_refused_before_the_page_is_served(folder, capsys):
    (folder / "rig.yaml").write_text("notes")
    assert main(["calibrate", "known.png", "--no-browser", "--output", "rig.yaml"]) == 2
    assert "--force" in capsys.readouterr().err


def test_too_few_blocks_are_questioned(folder, capsys):
    cv2.imwrite(
        "three.png", PaintedScene(PAINTS | {"oak": (170, 120, 60)}).picture(["red", "oak", "oak"])
    )
    command = "calibrate three.png --blocks Red,oak --box 297 307 343 433 --output rig.yaml"
    assert main(command.split()) == 2
    assert "Did you mean --blocks Red,oak,oak?" in capsys.readouterr().err
    assert not (folder / "rig.yaml").exists()
