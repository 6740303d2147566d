import re

import pytest

from opaque_ros.trial.events import Cause
from opaque_ros.trial.remedies import Setting, remedy


@pytest.mark.parametrize("cause", Cause)
def test_every_pause_has_a_remedy_and_none_offers_to_resume_a_real_arm(cause):
    for setting in Setting:
        told = remedy(cause, setting)
        assert told.resumable == ("ress Resume" in told.words)
        assert re.search("Resume|Start over|by itself|the operator", told.words)
    assert not remedy(cause, Setting.ARM).resumable
