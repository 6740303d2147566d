import json
from dataclasses import dataclass

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.io.files import atomic_write
from opaque_ros.io.records import from_json, from_plain, to_plain
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES, read_yaml
from opaque_ros.trial import events


@dataclass(frozen=True)
class Sample:
    name: str
    rate: float = 0.5
    counts: tuple[int, ...] = ()


def read(tmp_path, text):
    path = tmp_path / "sample.yaml"
    path.write_text(text)
    return from_plain(Sample, read_yaml(path), path)


def test_the_annotation_decides_what_a_scalar_means(tmp_path):
    assert read(tmp_path, "\ufeffName: 007\nrate: 1e-3\ncounts: [2.0]") == Sample(
        "007", 0.001, (2,)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nrat: 1", "unknown key 'rat' .did you mean 'rate'"),
        ("rate: 1", "'name' is missing"),
        ("name: **Look** here", "line 1: .*quote text that starts with"),
        ("name: {length} rounds", "line 1: .*quote text that starts with"),
        ("name: ![Arm](arm.png) is the arm", "line 1: .*dropped as a tag; quote text"),
        ("counts:\n\t- 1", "line 2: .*spaces, not tabs"),
        ("name:\xa0a\nrate: 1", "no-break space"),
        ("name: a\nname: b", "line 2: the key 'name' is given twice"),
        ("name: a\nrate: 0,5", "rate: expected a number.*'0,5'"),
        ("name: a\nrate: nan", "rate: expected a finite number"),
        ("name: a\ncounts: [1, 1.5]", r"counts\[1\]: expected a whole number"),
        ("name: &a b\nrate: *a", "aliases"),
        ("name: " + "[" * 5000, "nested more than"),
        ("#" * (MAX_YAML_BYTES + 1), "larger than the limit"),
    ],
    ids=range(14),
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(InputError, match=f"sample.yaml: .*{message}"):
        read(tmp_path, text)


@given(st.from_type(events.Event))
def test_every_event_survives_json(event):
    text = json.dumps(to_plain(event, tagged=True))
    assume("Infinity" not in text and "NaN" not in text)
    assert from_json(events.Event, text, "test") == event


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(InputError, match="No space"), atomic_write(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


@given(st.integers(-(10**30), 10**30))
def test_a_whole_number_keeps_every_digit(number):
    assert from_plain(Sample, {"name": "a", "counts": [str(number), number]}, "here").counts == (
        number,
        number,
    )


def test_a_fraction_too_small_for_a_float_is_still_no_whole_number(tmp_path):
    with pytest.raises(InputError, match="expected a whole number"):
        read(tmp_path, "name: a\ncounts: [12345678901234567.5]")
