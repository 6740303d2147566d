import json

import pytest

from opaque_ros.critical import load_briefing, save_briefing
from opaque_ros.errors import InputError
from tests.critical.thermostat import Thermostat

MARKUP_IN_A_URI = 'data:image/png;base64,AA" x="'
HTML_URI = "data:text/html;base64,AAAA"


def test_a_briefing_prints_its_critical_states_and_not_its_pictures():
    briefing = Thermostat().briefing()
    assert "cool: 40 degrees" in repr(briefing)
    assert "base64" not in repr(briefing) + repr(briefing.critical)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: plain.update(version=2), "version 2"),
        (lambda plain: plain.pop("format"), "not a briefing"),
        (lambda plain: plain.pop("random"), "'random' is missing"),
        (
            lambda plain: plain["critical"][1].update(picture="a.png"),
            r"critical\[1\]: picture must",
        ),
        (lambda plain: plain["random"][0].update(acted=HTML_URI), "acted must be"),
        (lambda plain: plain["random"][0].update(acted=MARKUP_IN_A_URI), "acted must be"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(damage, message, tmp_path):
    path = tmp_path / "briefing.json"
    save_briefing(Thermostat().briefing(), path)
    plain = json.loads(path.read_text())
    damage(plain)
    path.write_text(json.dumps(plain))
    with pytest.raises(InputError, match=f"briefing.json: .*{message}"):
        load_briefing(path)
