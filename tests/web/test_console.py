"""The console's page, over a session with no hardware."""

import threading
from contextlib import closing

import pytest

from opaque_ros.errors import InputError
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.console import (
    ConsoleAction,
    ConsoleCommand,
    console_view,
    run_command,
)
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Status
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.state import Phase
from opaque_ros.web.console import console_routes
from opaque_ros.web.server import Server
from tests.support.accessibility import assert_accessible
from tests.support.bench_session import rewards, until
from tests.support.browser import agree, keep_picture


class FakeBackend:
    """A `ConsoleBackend` with no nodes.

    It counts stops, and is played while the page is not looking.
    """

    picture = b""

    def __init__(self, session):
        self.session, self.stops, self.lock, self.hesitation = session, 0, threading.Lock(), ""
        (self.tables,) = session.study.roster.plan.tables.values()

    def state(self, reveal):
        with self.lock:
            bench = {
                "nodes": {"trial": ""},
                "has_arm": not self.session.bench,
                "hesitation": self.hesitation,
            }
            return {"session": console_view(self.session, reveal), **bench}

    def carry_out(self, command):
        if command.action is ConsoleAction.STOP:
            self.stops += 1
            return
        with self.lock:
            run_command(self.session, command)

    def play(self, done, **options):
        with self.lock:
            until(self.session, done, **options)

    def height(self):
        tower = self.session.trial.state.episode
        return len(tower.moves) if tower and not tower.setup.practice else -1


@pytest.fixture
def backend(page, plans, tmp_path, request):
    with closing(EventLog(tmp_path / "day.sqlite", durable=False)) as log:
        created = FakeBackend(BenchSession(log, plans["towers"], **getattr(request, "param", {})))
        created.session.enrol("007")
        with closing(Server(console_routes(created, "secret"))) as server:
            page.goto(f"{server.url}#secret")
            page.wait_for_selector("#step:has-text('007')")
            yield created
            page.goto("about:blank")


no_camera = pytest.mark.parametrize(
    "backend", [{"tapped": True, "by_hand": True}], indirect=True, ids=["no camera"]
)


def stops_with(page, press):
    with page.expect_response(lambda answer: answer.request.post_data == '{"action":"stop"}'):
        press()


def test_a_correction_keeps_its_round_through_a_refresh_and_is_shown_first(page, backend):
    backend.play(lambda: backend.height() == 3)
    page.wait_for_selector("#step:has-text('Tower 1')")
    page.wait_for_selector("#tower :nth-child(3 of .block)")
    page.select_option("#round", "Round 3")
    page.select_option("#corrected", "blue")
    backend.play(lambda: rewards(backend.session))
    page.wait_for_selector("#step:has-text('Your guess')")
    page.click("#correct")
    assert page.inner_text("#question") == "Round 3: change the person's block from red to blue?"
    assert_accessible(page)
    keep_picture(page, "console-correct")
    assert backend.session.trial.state.episode.moves[::2] == ("red", "red", "red")
    agree(page, "glare")
    page.wait_for_selector("#tower :text('blue')")
    assert backend.session.trial.state.episode.moves[::2] == ("red", "red", "blue")


def test_a_void_names_its_tower_and_asks_first_and_stop_does_not_wait_for_the_answer(page, backend):
    backend.play(lambda: len(rewards(backend.session)) == 1)
    page.wait_for_selector("#step:has-text('Your guess')")
    page.click("#void")
    page.fill("#reason", "a sneeze")
    assert "007: Tower 1 of 8 is complete" in page.inner_text("#question")
    stops_with(page, lambda: page.keyboard.press("Escape"))
    stops_with(page, lambda: page.click("#stop"))
    backend.play(lambda: backend.session.participant.status is Status.FINISHED)
    page.click("#yes")
    page.wait_for_selector("#problem:has-text('things have changed')")

    page.wait_for_selector("#close")
    page.click("#void")
    assert "Tower 8 of 8" in page.inner_text("#question") and "seen the debrief" in page.inner_text(
        "#question"
    )
    keep_picture(page, "console-void")
    page.click("#no")
    assert (len(rewards(backend.session)), backend.stops) == (8, 2)


def test_a_stop_that_fails_stays_on_screen(page, backend):
    page.route(
        "**/command",
        lambda route: route.fulfill(status=503, content_type="text/plain", body="no arm"),
        times=1,
    )
    page.click("#stop")
    page.fill("#note", "the stop failed")
    page.click("#add-note")
    page.wait_for_selector("#notes li")
    assert page.inner_text("#unstopped") == "Stop failed: no arm"
    assert_accessible(page)


def test_a_reason_goes_with_its_own_question_and_the_robots_block_is_preselected(page, backend):
    backend.play(
        lambda: backend.height() == 0 and backend.session.trial.state.phase is Phase.PERSON
    )
    page.wait_for_selector("#prompt:has-text('Waiting for the participant')")
    page.wait_for_selector("#step:has-text('Tower 1')")
    page.click("#void")
    page.fill("#reason", "felt faint")
    page.click("#no")
    assert page.is_disabled("#enter")
    page.select_option("#block", "yellow")
    page.dblclick("#enter")
    assert page.input_value("#reason") == ""
    agree(page, "glare")
    page.wait_for_selector("#tower :text('yellow')")
    assert backend.session.trial.state.episode.entered == ((0, "glare"),)
    assert page.input_value("#block") == ""

    backend.play(lambda: backend.session.trial.state.phase is Phase.CONFIRMING)
    page.wait_for_selector("#prompt:has-text('Waiting to see')")
    assert page.input_value("#block") == backend.session.trial.state.episode.chosen


def test_the_condition_is_hidden_again_for_the_next_game(page, backend):
    backend.play(lambda: backend.height() == 0)
    page.wait_for_selector("#step:has-text('Tower 1')")
    page.check("#reveal")
    page.wait_for_selector("#condition:not(:empty)")
    backend.play(lambda: rewards(backend.session) and backend.session.trial.state.playing)
    page.wait_for_selector("#step:has-text('Tower 2')")
    assert (page.is_checked("#reveal"), page.inner_text("#condition")) == (False, "")


def test_a_mistyped_enrolment_is_cancelled_with_no_debrief_and_no_trace_on_the_console(
    page, backend
):
    page.fill("#note", "seems nervous")
    page.click("#cancel")
    page.click("#yes")
    page.wait_for_selector("#prompt:text('Enrol the next')")
    assert backend.session.page().text.startswith("Welcome")
    assert (
        page.input_value("#note"),
        page.inner_text("#unsaved"),
        page.inner_text("#participants"),
    ) == ("", "", "")
    page.fill("#id", "070")
    page.keyboard.press("Enter")
    page.wait_for_selector("#step:has-text('070')")
    assert [
        (name, each.enrolment.seat)
        for name, each in backend.session.study.roster.participants.items()
    ] == [("070", 0)]
    backend.play(lambda: backend.session.trial.state.playing)
    page.wait_for_selector("#cancel", state="hidden")


def test_the_reason_for_a_hesitation_stays_after_it(page, backend):
    backend.hesitation = "The camera's picture is late."
    page.wait_for_selector("#hesitation:has-text('picture is late')")
    backend.hesitation = ""
    page.fill("#note", "it waited")
    page.click("#add-note")
    page.wait_for_selector("#notes li")
    assert "picture is late" in page.inner_text("#hesitation")


def start_practice(page, backend):
    backend.play(lambda: backend.session.trial.state.playing)
    page.wait_for_selector("#person-blocks button:enabled")
    return backend.session.trial


@no_camera
def test_without_a_camera_blocks_are_pressed_scored_and_undone(page, backend):
    trial = start_practice(page, backend)
    assert "see" not in page.inner_text("#prompt") and page.is_hidden("#enter")
    page.click("#person-blocks button:text('red')")
    page.click("#confirm:has-text('green')")
    page.wait_for_selector("#score:text-is('Score: −5 (−5)')")
    page.click("#undo:text-is('Undo round 1')")
    page.wait_for_selector("#score:text-is('Score: 0')")
    page.click("#person-blocks button:text('green')")
    page.wait_for_selector("#confirm:enabled")
    assert_accessible(page)
    keep_picture(page, "console-no-camera")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    keep_picture(page, "console-phone")
    page.click("#confirm")
    page.wait_for_selector("#score:text-is('Score: 5 (+5)')")
    assert (trial.state.episode.moves, len(backend.session.participant.timings)) == (
        ("green", "green"),
        1,
    )


@no_camera
def test_enter_pressed_again_records_no_second_block_however_late(page, backend):
    trial = start_practice(page, backend)
    page.clock.install()
    for button, height in (("#person-blocks button:text('green')", 1), ("#confirm", 2)):
        page.press(button, "Enter")
        page.keyboard.press("Enter")
        page.wait_for_selector(f"#tower :nth-child({height} of .block)")
        page.clock.run_for(2000)
        page.keyboard.press("Enter")
        page.fill("#note", f"after {height}")
        page.click("#add-note")
        page.wait_for_selector(f"#notes :text('after {height}')")
        assert len(trial.state.episode.moves) == height


@no_camera
def test_without_a_camera_a_stopped_tower_takes_no_block(page, backend):
    trial = start_practice(page, backend)
    with backend.lock:
        trial.enter("red")
        trial.pause(Paused(Cause.STOPPED, "Stopped."))
    page.wait_for_selector("#prompt:has-text('Resume')")
    assert not page.locator("#tapping button:enabled").count()
    for command in (
        ConsoleCommand(ConsoleAction.ENTER, name="green"),
        ConsoleCommand(ConsoleAction.UNDO),
    ):
        with pytest.raises(InputError, match="resume it first"):
            backend.carry_out(command)
    assert trial.state.episode.moves == ("red",)


def test_a_closed_session_shows_the_welcome_and_each_note_says_whose_it_is(page, backend):
    backend.play(lambda: backend.session.participant.status is Status.FINISHED)
    page.wait_for_selector("#add-note:text-is('Add a note on 007')")
    page.fill("#note", "was in a hurry")
    page.click("#close")
    page.wait_for_selector("#prompt:text('Enrol the next')")
    assert backend.session.page().text.startswith("Welcome")
    assert (page.input_value("#note"), "a note on 007" in page.inner_text("#unsaved")) == ("", True)
    page.select_option("#about", "007")
    page.click("#add-note:text-is('Add a note on 007')")
    page.wait_for_selector("#note:placeholder-shown")

    page.select_option("#about", "")
    page.wait_for_selector("#filing:has-text('enrol them first')")
    page.fill("#note", "the lamp flickers")
    keep_picture(page, "console-notes")
    page.click("#add-note:text-is('Add a note on the study')")
    page.wait_for_selector("#note:placeholder-shown")
    page.fill("#id", "008")
    page.click("#enrol")
    page.wait_for_selector("#add-note:text-is('Add a note on 008')")
    roster = backend.session.study.roster
    assert (roster.participants["007"].notes, roster.notes) == (
        ["was in a hurry"],
        ["the lamp flickers"],
    )


def test_a_review_outlasts_enter_shows_its_saved_marks_and_hears_escape(page, backend):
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
    assert (page.input_value("#verdict-note"), backend.stops) == ("too eager", 1)
