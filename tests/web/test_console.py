"""The console's page, over a session with no hardware."""

import threading
from contextlib import closing

import pytest

from opaque_ros.study.conduct.console import Action, carry_out, overview
from opaque_ros.study.conduct.session import Session
from opaque_ros.study.storage.participant import Status
from opaque_ros.study.storage.store import EventLog
from opaque_ros.trial.state import Phase
from opaque_ros.web.console import console_routes
from opaque_ros.web.server import Server
from tests.accessibility import assert_accessible
from tests.browsing import keep_picture
from tests.played_session import built, until


class Desk:
    """The console's `Bench`. It counts stops, and is played while the page is not looking."""

    picture = b""

    def __init__(self, session):
        self.session, self.stops, self.lock = session, 0, threading.Lock()
        (self.tables,) = session.study.roster.plan.tables.values()

    def state(self, reveal):
        with self.lock:
            return {"session": overview(self.session, reveal), "nodes": {"trial": ""}, "has_arm": True}

    def carry_out(self, command):
        if command.action is Action.STOP:
            self.stops += 1
            return
        with self.lock:
            carry_out(self.session, command)

    def play(self, done, **options):
        with self.lock:
            until(self.session, done, **options)

    def height(self):
        tower = self.session.trial.state.tower
        return len(tower.blocks) if tower and not tower.setup.practice else -1


@pytest.fixture
def desk(page, plans, tmp_path):
    with closing(EventLog(tmp_path / "day.sqlite", durable=False)) as log:
        made = Desk(Session(log, plans["towers"]))
        made.session.enrol("007")
        with closing(Server(console_routes(made, "secret"))) as server:
            page.goto(f"{server.url}#secret")
            page.wait_for_selector("#step:has-text('007')")
            yield made
            page.goto("about:blank")


def stops_with(page, press):
    with page.expect_response(lambda answer: answer.request.post_data == '{"action":"stop"}'):
        press()


def test_a_correction_keeps_its_round_through_a_refresh_and_is_shown_first(page, desk):
    desk.play(lambda: desk.height() == 3)
    page.select_option("#round", "Round 3")
    page.select_option("#block", "blue")
    page.fill("#reason", "glare")
    desk.play(lambda: built(desk.session))
    page.wait_for_selector("#step:has-text('Your guess')")
    page.click("#correct")
    assert page.inner_text("#question") == "Round 3: change the person's block from red to blue?"
    assert_accessible(page)
    keep_picture(page, "console-correct")
    assert desk.session.trial.state.tower.blocks[::2] == ("red", "red", "red")
    page.click("#yes")
    page.wait_for_selector("#reason:placeholder-shown")
    assert desk.session.trial.state.tower.blocks[::2] == ("red", "red", "blue")


def test_a_void_names_its_tower_and_asks_first_and_stop_does_not_wait_for_the_answer(page, desk):
    desk.play(lambda: len(built(desk.session)) == 1)
    page.wait_for_selector("#step:has-text('Your guess')")
    page.fill("#reason", "a sneeze")
    page.click("#void")
    assert "007: Tower 1 of 8 is complete" in page.inner_text("#question")
    stops_with(page, lambda: page.keyboard.press("Escape"))
    stops_with(page, lambda: page.click("#stop"))
    desk.play(lambda: desk.session.participant.status is Status.FINISHED)
    page.click("#yes")
    page.wait_for_selector("#problem:has-text('things have changed')")

    page.wait_for_selector("#close")
    page.click("#void")
    assert "Tower 8 of 8" in page.inner_text("#question") and "seen the debrief" in page.inner_text("#question")
    keep_picture(page, "console-void")
    page.click("#no")
    assert (len(built(desk.session)), desk.stops, page.input_value("#reason")) == (8, 2, "a sneeze")


def test_a_stop_that_fails_stays_on_screen(page, desk):
    page.route("**/command", lambda route: route.fulfill(status=503, content_type="text/plain", body="no arm"), times=1)
    page.click("#stop")
    page.fill("#note", "the stop failed")
    page.click("#add-note")
    page.wait_for_selector("#notes li")
    assert page.inner_text("#unstopped") == "Stop failed: no arm"
    assert_accessible(page)


def test_a_double_click_enters_one_block(page, desk):
    desk.play(lambda: desk.height() == 0 and desk.session.trial.state.phase is Phase.PERSON)
    page.wait_for_selector("#enter:enabled")
    page.select_option("#block", desk.session.trial.state.tower.chosen)
    page.fill("#reason", "unsure")
    page.dblclick("#enter", delay=150)
    page.wait_for_selector("#reason:placeholder-shown")
    assert (desk.height(), page.inner_text("#problem")) == (1, "")


def test_a_closed_session_shows_the_welcome_and_each_note_says_whose_it_is(page, desk):
    desk.play(lambda: desk.session.participant.status is Status.FINISHED)
    page.wait_for_selector("#add-note:text-is('Add a note on 007')")
    page.fill("#note", "was in a hurry")
    page.click("#close")
    page.wait_for_selector("#prompt:text('Enrol the next')")
    assert desk.session.page().text.startswith("Welcome")
    page.click("#add-note:text-is('Add a note on 007')")
    page.wait_for_selector("#note:placeholder-shown")

    page.wait_for_selector("#filing:has-text('enrol them first')")
    page.fill("#note", "the lamp flickers")
    keep_picture(page, "console-notes")
    page.click("#add-note:text-is('Add a note on the study')")
    page.wait_for_selector("#note:placeholder-shown")
    page.fill("#id", "008")
    page.click("#enrol")
    page.wait_for_selector("#add-note:text-is('Add a note on 008')")
    roster = desk.session.study.roster
    assert (roster.participants["007"].notes, roster.notes) == (["was in a hurry"], ["the lamp flickers"])


def test_a_review_outlasts_enter_shows_its_saved_marks_and_hears_escape(page, desk):
    page.click("#policies tr:first-child button")
    page.fill("#state", "the first round")
    page.click("#mark")
    page.fill("#verdict-note", "too eager")
    page.keyboard.press("Enter")
    page.frame_locator("iframe >> nth=1").locator("img").first.click()
    assert page.evaluate("document.activeElement.tagName") == "IFRAME"
    stops_with(page, lambda: page.keyboard.press("Escape"))
    page.click("#decline")
    page.wait_for_selector("#policies td:text('declined')")

    page.reload()
    page.click("#policies tr:first-child button")
    page.wait_for_selector("#marks li:has-text('the first round (wrongly critical)')")
    assert_accessible(page)
    keep_picture(page, "console-review")
    assert (page.input_value("#verdict-note"), desk.stops) == ("too eager", 1)
