import json
import re
import time

import pytest

from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.protocol.schema import Completion
from opaque_ros.study.session.progress import study_progress
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from opaque_ros.web import online
from opaque_ros.web.server import MAX_REQUEST_BYTES
from tests.support.accessibility import assert_accessible
from tests.support.browser import fill_form, keep_picture
from tests.support.online_site import LINK, RIGHT, Client, drive, reach_the_road


def test_a_whole_participant_by_mouse_and_keyboard_through_a_reload_and_a_restart(page, serve):
    site, received = serve(finished=Completion("C0DE", "https://example.org/complete?cc=C0DE")), []
    page.emulate_media(reduced_motion="reduce")
    page.on(
        "response", lambda response: "/sheet" in response.url and received.append(response.text())
    )
    page.goto(site.url + LINK)
    reach_the_road(page)
    for number in range(12):
        page.wait_for_selector("#moves button")
        drive(page, lambda: page.keyboard.press("ArrowLeft"))
        if number == 1:
            site.restart()
            page.reload()
            page.wait_for_selector("#move:text('Move 2 of 3')")
        drive(page, lambda: page.dblclick("#moves button[value=left]"))
        assert page.inner_text("#move") == "Move 3 of 3"
        keep_picture(page, f"drive-{number // 4}")
        drive(page, lambda: page.click("#moves button[value=forward]"))
        keep_picture(page, "drive-rating")
        if number == 0:
            assert_accessible(page)
        fill_form(page, "6")

    assert page.inner_text(".code") == "C0DE"
    assert_accessible(page)
    assert page.get_attribute("a.return", "href") == "https://example.org/complete?cc=C0DE"
    participant = site.participant()
    assert (participant.status, participant.enrolment.recruitment["SESSION_ID"]) == (
        Status.FINISHED,
        "x9",
    )
    assert [[move.human for move in done.moves] for _, _, done in participant.plays()] == [
        ["left", "left", "forward"]
    ] * 12
    drives = [json.loads(text) for text in received if '"drive": {' in text]
    assert {drive.pop("instructions") for drive in drives} == {
        site.plan.protocol.texts.instructions
    }
    on_the_road = json.dumps(drives)
    assert not any(word in on_the_road for word in ("opaque", "transparent", "capable", "confused"))
    assert not any('"C0DE"' in text for text in received[:-1])

    page.goto(site.url + "operator#secret")
    page.wait_for_selector("#conditions td:text('passing, opaque, capable')")
    assert_accessible(page)
    keep_picture(page, "progress")


def test_a_phone_plays_by_touch_with_the_buttons_on_screen(browser, serve):
    with browser.new_context(
        viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True
    ) as phone:
        page = phone.new_page()
        page.goto(serve("horizons").url)
        reach_the_road(page)
        button = page.wait_for_selector("#moves button[value=right]").bounding_box()
        assert button["y"] + button["height"] <= 667
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        drive(page, lambda: page.tap("#moves button[value=right]"))
        assert_accessible(page)
        keep_picture(page, "phone")
        assert "You chose right" in page.inner_text("#last")


def test_the_trust_study_runs_its_three_phases_on_the_same_pages(page, serve):
    site = serve("trust")
    while not any(
        getattr(step, "film", False)
        for step in agenda(site.plan, len(read_roster(site.path).participants))
    ):
        Client(site, "").go_on()
    page.emulate_media(reduced_motion="reduce")
    page.clock.install()
    page.goto(site.url + LINK)
    fill_form(page)
    page.wait_for_selector("form.sheet img")
    keep_picture(page, "trust-example")
    fill_form(page)
    fill_form(page, "The blue car brakes")
    page.wait_for_selector(".notice:has-text('one more try')")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [320] * 3
    assert_accessible(page)
    keep_picture(page, "trust-check")
    fill_form(page, *RIGHT)
    titles, films = [], 0
    while page.wait_for_selector("form.sheet").query_selector("button"):
        titles.append(page.inner_text("#title"))
        if page.query_selector(".film"):
            assert page.is_disabled("form.sheet button")
            assert re.search(r"watch the whole drive.* in \d+ seconds", page.inner_text(".wait"))
            films += 1
        page.clock.run_for(60_000)
        assert_accessible(page)
        keep_picture(page, f"trust-{len(titles)}")
        fill_form(page)
    assert titles == [
        "Which situations matter?",
        *(f"{text} car {n}" for n in "12" for text in ("Meet", "You are riding in")),
    ]
    assert (site.participant().status, films) == (Status.FINISHED, 2)


def test_a_move_sent_twice_or_from_a_stale_tab_counts_once(serve):
    client = Client(site := serve())
    client.reach_the_road()
    stale = client.page
    for move in ("left", "left", "right"):
        client.page = stale
        client.send(move=move)
    assert [move.human for move in site.participant().moves] == ["left"]


def test_declining_stores_nothing_and_has_its_own_text_code_and_link(serve):
    client = Client(
        site := serve(
            declined=Completion("NO", "https://example.org/no"), finished=Completion("YES")
        )
    )
    client.send(answers={"consent": "I do not agree"})
    assert client.page["completion"] == {"code": "NO", "url": "https://example.org/no"}
    assert client.page["text"].startswith(site.plan.protocol.texts.declined)
    assert not read_roster(site.path).participants


@pytest.mark.parametrize(
    ("second", "status"), [(RIGHT[1], Status.ACTIVE), ("Only turn", Status.SCREENED_OUT)]
)
def test_comprehension_has_two_tries_with_the_instructions_in_view(serve, second, status):
    client = Client(site := serve(screened_out=Completion("OUT")))
    client.go_on()
    client.go_on()
    assert {question["correct"] for question in client.page["questions"]} == {""}
    first_try = client.page
    for _ in range(2):
        client.page = first_try
        client.send(answers={"control": RIGHT[0], "confused": "Only turn"})
    site.restart()
    assert "one more try" in client.reload()["notice"]
    assert client.page["text"] == site.plan.protocol.texts.instructions
    client.send(answers={"control": RIGHT[0], "confused": second})
    assert site.participant().status is status
    asked_to_return = (
        "return your submission" in client.page["text"]
        and client.page["completion"]["code"] == "OUT"
    )
    assert asked_to_return == (status is Status.SCREENED_OUT)


def test_knowing_someones_link_gives_neither_their_data_nor_the_operators(serve):
    owner = Client(site := serve())
    owner.reach_the_road()
    other = Client(site)
    assert "another browser" in other.page["text"]
    other.page = owner.page
    other.send(move="left")
    assert (other.page["drive"], site.participant().moves) == (None, [])
    assert other.status("progress") == other.status("progress", Authorization="Bearer guess") == 401


def test_bad_requests_are_refused(serve, monkeypatch):
    client = Client(serve())
    client.reach_the_road()
    fly = json.dumps({"ticket": client.page["ticket"], "move": "fly"}).encode()
    assert client.status("sheet" + LINK, fly) == client.status("sheet" + LINK, b"[" * 9000) == 400
    assert client.status("page?PROLIFIC_PID={{%25PROLIFIC_PID%25}}") == 400
    assert client.status("sheet" + LINK, b" " * (MAX_REQUEST_BYTES + 1)) == 413
    assert (
        client.status("sheet" + LINK, fly, Origin="https://example.org")
        == client.status("", Host="example.org")
        == 403
    )
    monkeypatch.setattr(online, "REQUESTS_A_SECOND", 0)
    assert client.status("page" + LINK) == 429


def test_a_silent_participant_is_a_dropout_in_their_condition_and_frees_a_full_study(serve):
    Client(site := serve(capacity=1)).reach_the_road()
    assert "all the participants it needs" in Client(site, "?PROLIFIC_PID=late").page["text"]
    roster, later, first = read_roster(site.path), time.time() + 3600, site.participant().step
    (tally,) = study_progress(roster, later).conditions
    assert (tally.condition, tally.dropouts) == (
        f"{first.task}, {first.algorithm}, {first.robot_type}",
        1,
    )
    assert roster.free_seat(later) == 0
