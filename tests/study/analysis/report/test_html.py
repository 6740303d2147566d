from opaque_ros.study.analysis import analyze
from opaque_ros.study.session.rehearsal import NOISY, rehearse
from tests.support.accessibility import assert_accessible


def test_a_report_is_accessible_on_a_phone(page, log, plans):
    rehearse(log, plans["towers"], 4, [NOISY], seed=1)
    page.set_viewport_size({"width": 375, "height": 667})
    page.set_content(analyze(log.path).html)
    assert page.locator("table").count()
    assert page.locator("img").first.evaluate("image => image.naturalWidth")
    assert_accessible(page)
