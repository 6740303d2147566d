from contextlib import closing

from opaque_ros.study.analysis.data.store import dataset_from_roster
from opaque_ros.study.analysis.pipeline import analyze_dataset
from opaque_ros.study.session.players import NOISY
from opaque_ros.study.session.rehearsal import rehearse
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster
from tests.support.accessibility import assert_accessible


def test_a_report_is_accessible_on_a_phone(page, plans, tmp_path):
    with closing(EventLog(tmp_path / "study.sqlite", durable=False)) as log:
        rehearse(log, plans["towers"], 4, [NOISY], seed=1)
    page.set_viewport_size({"width": 375, "height": 667})
    page.set_content(analyze_dataset(dataset_from_roster(read_roster(log.path))).html)
    assert page.locator("table").count()
    assert_accessible(page)
