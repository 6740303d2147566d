import re

import pytest

from opaque_ros.critical import brief, briefing_html
from opaque_ros.errors import InputError
from tests.critical.thermostat import Thermostat
from tests.support.accessibility import assert_accessible

MARKUP = '<b id="x">&"'
PHONE = {"width": 390, "height": 750}


def first_pairs_boxes(page):
    return [card.bounding_box() for card in page.locator(".pair").first.locator("article").all()]


def test_a_page_holds_one_briefing_or_two():
    with pytest.raises(InputError, match="not 3"):
        briefing_html(*[Thermostat().briefing()] * 3)


def test_a_policy_without_q_values_shows_its_probabilities():
    assert "<td>100%</td>" in briefing_html(Thermostat().briefing())


def test_a_state_that_two_policies_share_stands_side_by_side_in_one_frame(page, tables):
    page.set_content(briefing_html(*(brief(table, "capable") for table in tables.values())))
    left, right = first_pairs_boxes(page)
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    assert page.locator(".pair h3").first.inner_text() == "One state, different actions"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [320] * 18
    for summary in page.locator("summary").all():
        summary.press("Enter")
    assert_accessible(page)

    page.set_viewport_size(PHONE)
    upper, lower = first_pairs_boxes(page)
    assert upper["x"] == lower["x"], "a phone is too narrow for two legends side by side"


def test_only_the_same_state_is_paired_whatever_its_rank(page):
    first = Thermostat().briefing("A", range(1, 41))
    second = Thermostat().briefing("B", range(1, 39))
    assert [state.key for state in first.critical] == ["40", "1"]
    assert [state.key for state in second.critical] == ["1", "38"]
    page.set_content(briefing_html(first, second))
    sections = page.locator("main > section").all()
    shown = [re.findall(r"(\d+) degrees", section.inner_text()) for section in sections]
    assert shown == [["1", "1"], ["40"], ["38"]]
    assert sections[2].locator("h2").inner_text() == "States shown only for B"


def test_a_users_text_is_never_taken_as_markup(page):
    page.set_content(briefing_html(Thermostat((MARKUP, "cool")).briefing(title=MARKUP)))
    assert page.locator("b").count() == 0
    assert page.locator("h2").first.inner_text() == MARKUP
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
