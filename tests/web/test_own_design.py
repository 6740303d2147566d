import functools
from contextlib import closing
from pathlib import Path

import pytest

from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.pages.page import Page
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Status
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import Phase
from opaque_ros.web.display import Display
from opaque_ros.web.preview import preview_routes
from opaque_ros.web.screen import Screen
from opaque_ros.web.server import LOOPBACK, Server
from tests.support.accessibility import assert_accessible
from tests.support.bench_session import until
from tests.support.browser import GO_ON, go_to, is_loaded, keep_picture
from tests.support.online_site import drive
from tests.support.protocols import custom_plan, form, write_protocol


def look(page, name):
    assert_accessible(page)
    keep_picture(page, name)


def test_many_types_is_played_to_its_end_with_beliefs_and_their_times(page, visit):
    site = visit(load_plan("many-types"))
    go_to(page, ".prose img")
    assert is_loaded(page.locator(".prose img"))
    go_to(page, ".shares", "blue")
    assert page.locator(".tower .block").all_inner_texts()[0] == "blue"
    page.get_by_label("weak").fill("10")
    page.get_by_label("medium").fill("60")
    assert page.locator(".share").all_inner_texts() == ["10%", "60%", "30%"]
    look(page, "probe-shares")
    go_to(page, "#title:text('Thank you')", "2")

    participant = site.participant()
    assert (participant.status, participant.failed_checks, participant.game_count) == (
        Status.FINISHED,
        0,
        6,
    )
    probes = [response for response in participant.responses() if response.form.after_move]
    assert [response.moves_before for response in probes] == [1, 2] * 6
    shares = probes[0].form.questions[0].shares(probes[0].answers["belief"])
    assert shares == pytest.approx({"weak": 0.1, "medium": 0.6, "strong": 0.3})
    assert 0 < probes[0].timing.answers[0] < probes[0].timing.seconds
    assert {timing.clock for _, _, done in participant.plays() for timing in done.timings} == {
        "browser"
    }


def test_lengths_is_played_to_its_end_on_a_phone(page, visit):
    page.set_viewport_size({"width": 390, "height": 760})
    site = visit(load_plan("lengths"))
    go_to(page, ".slider")
    page.locator(".slider input").press("End")
    assert page.inner_text(".reading") == "confused 0%, capable 100%"
    assert page.locator(".ability").all_inner_texts() == [
        "can lift red, green",
        "can lift red, green, blue, yellow",
    ]
    look(page, "probe-slider")
    go_to(page, ".ticks")
    page.locator(".slider input").fill("7")
    assert page.inner_text(".reading") == "35"
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    look(page, "scale-21")
    page.evaluate(GO_ON, [])
    go_to(page, "#title:text('Thank you')", "Seldom")

    participant = site.participant()
    assert (participant.status, participant.failed_checks) == (Status.FINISHED, 0)
    assert sorted(len(done.moves) for _, _, done in participant.plays()) == [3] * 4 + [7] * 4
    assert [
        response.answers["effort"]
        for response in participant.responses()
        if "effort" in response.answers
    ] == [
        "35",
        "0",
    ]


def test_the_german_study_speaks_german_and_stores_the_games_own_names(page, visit):
    site = visit(load_plan("towers-de"))
    page.click("button:text('Weiter')")
    assert page.inner_text(".sheet .problem") == "Bitte beantworten Sie: Möchten Sie teilnehmen?"
    go_to(page, "#title:text('Turm 1 von 8')")
    assert page.get_attribute("html", "lang") == "de"
    assert page.inner_text("#moves").split() == [
        "Rot",
        "klein",
        "Grün",
        "klein",
        "Blau",
        "groß",
        "Gelb",
        "groß",
    ]
    look(page, "tower-de")
    go_to(page, ".option:has-text('fähig')", "green")
    go_to(page, "#title:text('Turm 2 von 8')", "capable")
    ((_, _, done),) = site.participant().plays()
    assert [move.human for move in done.moves] == ["green"] * 3
    assert site.participant().results[-1].answers == {"guess": "capable"}


def test_formatting_is_drawn_markup_stays_text_and_a_grid_follows_the_moves(page, visit, tmp_path):
    texts = {
        "instructions": "**Push** it.\n\n- <b onclick=boom()>left</b>\n- [right](javascript:boom)"
    }
    pictured = form("start", choices=["Yes", "No"], picture="arm.svg", caption="The arm")
    visit(
        custom_plan(
            tmp_path,
            tasks={"push": {"game": "plane", "steps": 2}},
            texts=texts,
            forms=[pictured],
            require="any",
        )
    )
    go_to(page, ".prose strong")
    assert page.locator(".prose li").all_inner_texts() == ["<b onclick=boom()>left</b>", "right"]
    assert page.locator(".prose :is(a, b)").count() == 0
    go_to(page, ".pictured")
    assert is_loaded(page.get_by_alt_text("The arm"))
    go_to(page, ".dial")
    assert is_loaded(page.get_by_alt_text("The grid. You are at x = 0.5, y = 0.5."))
    drive(page, lambda: page.keyboard.press("ArrowDown"))
    assert page.inner_text("#last").startswith("You chose down")
    assert is_loaded(page.get_by_alt_text("y = 0.4"))
    look(page, "grid")


def test_the_benchs_screen_asks_a_probe_beside_the_tower(page, tmp_path):
    plan = custom_plan(
        tmp_path,
        forms=[form("between_moves", probe="shares", picture="arm.svg", caption="The arm")],
    )
    with closing(EventLog(tmp_path / "bench.sqlite", durable=False)) as log:
        session, sheets = BenchSession(log, plan), []
        session.enrol("a")
        until(session, lambda: session.trial.state.phase is Phase.ASKING)
        display = Display(LOOPBACK, 0, on_press=print, on_submission=sheets.append)
        display.screen = Screen(public_state(session.trial.state), gains=(5,), page=session.page())
    with closing(display.server):
        page.goto(display.server.url)
        page.get_by_label("capable").fill("80")
        assert is_loaded(page.get_by_alt_text("The arm"))
        assert page.locator("#tower .block").all_inner_texts() == ["red", "red"]
        look(page, "probe-bench")
        with page.expect_response("**/sheet"):
            page.click("#sheet button")
    assert [sheet.answers for sheet in sheets] == [{"between_moves": "20 80"}]


def test_each_form_at_the_bench_starts_at_its_top(page):
    display = Display(LOOPBACK, 0, on_press=print, on_submission=print)
    with closing(display.server):
        page.goto(display.server.url)
        for title in ("First", "Second"):
            display.screen = Screen(page=Page(title, title, f"{title} line.\n\n" * 40))
            page.wait_for_selector(f"#sheet :text('{title} line')")
            assert page.evaluate("document.querySelector('#sheet').scrollTop") == 0
            page.locator("#sheet button").scroll_into_view_if_needed()


def test_the_preview_shows_each_group_follows_an_edit_and_stores_nothing(page, tmp_path):
    hint = {"hint": {"between": True, "texts": {"told": "Watch it.", "untold": "Have fun."}}}
    keys = {
        "factors": hint,
        "texts": {"instructions": "{hint}"},
        "forms": [form("between_moves", probe="slider")],
    }
    path = Path(write_protocol(tmp_path, **keys))
    load, files = functools.partial(load_plan, str(path)), set(tmp_path.iterdir())
    with closing(Server(preview_routes(load(), load), port=0)) as server:
        page.goto(server.url)
        frame = page.frame_locator("#frame")
        page.click("#stops button:has-text('Tower 4 of 4')")
        frame.locator("#moves button").first.click()
        page.wait_for_selector("[aria-current]:has-text('after move 1')")
        look(page, "preview")
        page.click("#stops button:has-text('Instructions')")
        for level, text in hint["hint"]["texts"].items():
            page.select_option("#group", label=f"hint {level}")
            frame.get_by_text(text).wait_for()

        path.write_text(path.read_text().replace("Have fun.", "Enjoy it."))
        page.reload()
        frame.get_by_text("Enjoy it.").wait_for()
        path.write_text(path.read_text() + "\nwords: {continue: Onward}\n")
        page.reload()
        frame.get_by_text("Onward").wait_for()
        assert "Onward" in page.request.get(f"{server.url}page-text.js").text()
        path.write_text(path.read_text().replace("slider", "slide"))
        page.reload()
        page.wait_for_selector("#problem:has-text('forms[0].questions[0].probe')")
    assert set(tmp_path.iterdir()) == files
