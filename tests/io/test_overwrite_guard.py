import os
import shutil
import stat
from contextlib import closing

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.io.files import write_private_folder, write_text
from opaque_ros.io.overwrite_guard import allow_editing, guard_writes
from opaque_ros.io.resources import shipped_path
from opaque_ros.study.store.event_log import EventLog


def write(path, text, command="opaque fit", force=False, **options):
    with guard_writes(command, force):
        write_text(path, text, **options)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def own_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_a_command_replaces_its_own_output_even_after_a_move(tmp_path):
    write(tmp_path / "a.yaml", "one")
    write(tmp_path / "a.yaml", "two")
    moved = (tmp_path / "a.yaml").rename(tmp_path / "b.yaml")
    write(moved, "three")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("b.yaml", "three")]


@pytest.mark.parametrize("origin", ["typed", "edited", "another command's"])
def test_any_other_file_needs_force(tmp_path, origin):
    path = tmp_path / "a.yaml"
    if origin != "typed":
        write(path, "written", "opaque fit" if origin == "edited" else "opaque calibrate")
    if origin != "another command's":
        path.write_text("mine")
    before = path.read_text()
    with pytest.raises(InputError, match=r"a\.yaml exists.*--force"):
        write(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == [before]
    write(path, "new", force=True)
    assert path.read_text() == "new"


def test_an_empty_file_and_one_given_to_be_edited_are_replaced(tmp_path):
    (empty := tmp_path / "empty").touch()
    (mine := tmp_path / "mine").write_text("mine")
    with guard_writes("opaque calibrate"):
        allow_editing(mine)
        write_text(empty, "new")
        write_text(mine, "new")
    assert empty.read_text() == mine.read_text() == "new"


def test_a_table_from_elsewhere_is_replaced_by_a_table_only_and_not_once_edited(tmp_path):
    table = shutil.copy(shipped_path("policies", "tower-opaque.json"), tmp_path / "table.json")
    other = shipped_path("policies", "tower-transparent.json").read_text()
    with pytest.raises(InputError):
        write(table, shipped_path("config", "briefings", "better.json").read_text())
    write(table, other)
    table.write_text(other.replace("red", "pink"))
    with pytest.raises(InputError):
        write(table, other)


def test_a_store_is_never_replaced_whatever_its_name(tmp_path):
    with closing(EventLog(store := tmp_path / "people.yaml")):
        pass
    (link := tmp_path / "link").symlink_to(store)
    before = store.read_bytes()
    for attempt in (
        lambda: write(store, "x", force=True),
        lambda: write_text(store, "x"),
        lambda: write(link, "x"),
    ):
        with pytest.raises(InputError, match="never replaced"):
            attempt()
    assert store.read_bytes() == before


@pytest.mark.parametrize(
    ("private", "chosen", "kept"),
    [
        (False, 0o600, 0o600),
        (False, 0o664, 0o664),
        (True, 0o644, 0o600),
        (True, 0o640, 0o640),
        (True, 0o400, 0o400),
    ],
)
def test_permissions_are_kept_but_private_data_is_never_open_to_everyone(
    tmp_path, private, chosen, kept
):
    write(path := tmp_path / "a.csv", "one", private=private)
    assert mode(path) == (0o600 if private else 0o644)
    path.chmod(chosen)
    write(path, "two", private=private)
    assert mode(path) == kept


def test_a_folder_is_refused_before_any_of_it_changes_and_loses_only_its_outdated_files(tmp_path):
    folder = tmp_path / "data"
    with guard_writes("opaque study export"):
        write_private_folder(folder, {"a": "1", "b": "1", "c": "1"})
        (folder / "b").write_text("edited")
        (folder / "notes").write_text("mine")
        with pytest.raises(InputError, match="b exists"):
            write_private_folder(folder, {"a": "2", "b": "2"}, {"a", "b", "c"})
        assert (folder / "a").read_text() == (folder / "c").read_text() == "1"
        (folder / "b").unlink()
        write_private_folder(folder, {"a": "2"}, {"a", "b", "c"})
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"a": "2", "notes": "mine"}
    assert mode(folder) == 0o700


def test_every_command_with_an_output_is_guarded_before_it_does_its_work(tmp_path, capsys):
    (mine := tmp_path / "mine.csv").write_text("participant,reward\n")
    for words in (
        ["classify", "line"],
        ["fit", "absent", "--game", "tower"],
        ["study", "rehearse"],
        ["analyze", "x"],
    ):
        assert main([*words, "--output", str(mine)]) == 2
        assert "--force" in capsys.readouterr().err
    assert mine.read_text() == "participant,reward\n"
    classifying = ["classify", "line", "--output", str(mine), "--steps"]
    assert (main([*classifying, "1", "--force"]), main([*classifying, "2"])) == (0, 0)
