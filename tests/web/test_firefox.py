"""The online pages in Firefox, whose sliders, number fields and reloads differ from Chromium's."""

import pytest

from opaque_ros.study.store.participant import Status
from tests.support.firefox import firefox
from tests.support.online_site import LINK
from tests.support.protocols import custom_plan

pytestmark = pytest.mark.browser

ARROW_LEFT = "\ue012"
QUESTIONS = [
    {"id": "age", "text": "How old?", "between": [1, 120]},
    {"id": "hand", "text": "Which hand?", "choices": ["Left", "Right"], "optional": True},
    {"id": "belief", "text": "Which robot?", "probe": "slider"},
    {"id": "why", "text": "Why?"},
]


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as opened:
        yield opened


def begin(tab, site):
    tab.driver.navigate(site.url + LINK)
    tab.click("[value='I agree']")
    tab.click("button.primary", times=2)
    tab.wait_for_text("#title", "Instructions")
    tab.click("button.primary")


def test_a_form_keeps_what_was_entered_and_nothing_else(tab, host, tmp_path):
    site = host(custom_plan(tmp_path, forms=[{"when": "start", "questions": QUESTIONS}]))
    begin(tab, site)
    tab.click("[name=age]")
    tab.type("34,5")
    tab.scroll_over("[name=age]")
    tab.click("[value=Left]")
    tab.click(".clear")
    tab.click("textarea")
    tab.type("no idea")
    tab.driver.refresh()
    tab.click("button.primary")
    tab.wait_for_text(".sheet .problem", "Please answer: Which robot?")
    tab.keep_picture("untouched")
    tab.scroll_over("[type=range]")
    assert tab.text(".reading") == "Tap or click the line."
    tab.click("[type=range]")
    tab.type(ARROW_LEFT)
    tab.keep_picture("touched")
    tab.click("button.primary")
    tab.find("#moves button")
    assert site.participant().results[-1].answers == {
        "age": "34.5",
        "hand": "",
        "belief": "51 49",
        "why": "no idea",
    }


def test_a_drive_a_grid_and_a_tower_are_played_to_their_results_and_the_end(tab, host, tmp_path):
    tasks = {
        "road": {"game": "passing", "scene": "passing", "steps": 2},
        "line": {"game": "line", "steps": 2},
        "tower": {"game": "tower", "steps": 2},
    }
    only = {
        "policies": {"hiding": {"kind": "opaque", "require": "any"}},
        "factors": {"robot_type": {"levels": ["capable"]}},
    }
    site = host(
        custom_plan(tmp_path, tasks=tasks, recruiting={"finished": {"code": "C0DE"}}, **only)
    )
    begin(tab, site)
    for number in range(1, 4):
        tab.wait_for_text("#title", f"{number} of 3")
        tab.click("#moves button", times=2)
        tab.wait_for_text("#move", "Move 2")
        if tab.text("#title").startswith("Drive"):
            tab.type(ARROW_LEFT)
        else:
            tab.click("#moves button")
        tab.wait_for_text(".sheet", "Points in all")
        tab.keep_picture(f"result-{number}")
        tab.click("button.primary", times=2)
    tab.wait_for_text(".code", "C0DE")
    assert site.participant().status is Status.FINISHED
