"""What is stored is what the person did: no default, double press, redraw or scroll becomes an
answer or a move.
"""

import pytest

from tests.support.browser import GO_ON, fill_form, go_to, keep_picture
from tests.support.online_site import LINK
from tests.support.protocols import custom_plan, form

GERMAN = {"language": "de"}
FINE = {"scale": ["None", "All"], "points": 101, "numbers": [0, 100]}


@pytest.fixture
def asked(page, visit, tmp_path):
    """Opens a form of these questions.

    Gives a function that sends it, and returns what was stored.
    """

    def start(*questions, **keys):
        numbered = [
            {"id": f"q{number}", "text": "Well?", **question}
            for number, question in enumerate(questions)
        ]
        site = visit(
            custom_plan(
                tmp_path, forms=[{"when": "start", "title": "Asked", "questions": numbered}], **keys
            )
        )
        go_to(page, "#title:text('Asked')")

        def stored():
            page.click("button.primary")
            page.wait_for_selector("#moves button")
            return list(site.participant().results[-1].answers.values())

        return stored

    return start


def refusal(page):
    page.click("button.primary")
    return page.inner_text(".sheet .problem")


def middle(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def stop_the_clock(page):
    """It must have been installed before the page loaded, or the page's earlier timers still
    run.
    """
    page.clock.pause_at(3600)


def test_a_slider_needs_a_touch_and_one_in_its_middle_will_do(page, asked):
    stored = asked(
        {"probe": "slider"}, {"probe": "shares"}, FINE, {"probe": "slider", "optional": True}
    )
    assert "%" not in page.inner_text(".slider >> nth=0")
    for question in page.locator("fieldset").all()[:3]:
        assert refusal(page) == "Please answer: Well?" == question.locator(".problem").inner_text()
        question.locator("input").first.click()
    assert stored() == ["50 50", "50 50", "50", ""]


def test_a_scroll_changes_no_answer(page, asked):
    stored = asked({"between": [18, 120]}, {"probe": "slider", "optional": True})
    page.click("[name=q0]")
    page.keyboard.type("34")
    page.mouse.wheel(0, 300)
    # The events of a finger that comes down on the slider, and then scrolls.
    page.dispatch_event("[type=range]", "pointerdown")
    page.fill("[type=range]", "80")
    page.dispatch_event("[type=range]", "pointercancel")
    assert stored() == ["34", ""]


@pytest.mark.parametrize(
    ("keys", "typed", "ambiguous"),
    [
        (
            {},
            {"2,5": "2.5", " 2.125 ": "2.125", "−3": "-3", "３４": "34", "0,125": "0.125"},
            "1,500",
        ),
        (GERMAN, {"2,5": "2.5", "2.5": "2.5", "2,125": "2.125"}, "1.500"),
    ],
)
def test_a_number_is_stored_as_it_was_meant_or_asked_for_again(page, asked, keys, typed, ambiguous):
    stored = asked(*[{"between": [-10, 2000]}] * len(typed), **keys)
    for wrong, told in (
        (ambiguous, "ausend" if keys else "thousands"),
        ("2,5,1", "2000"),
        ("1e2", "2000"),
    ):
        page.fill("[name=q0]", wrong)
        assert told in refusal(page)
    for number, text in enumerate(typed):
        page.fill(f"[name=q{number}]", text)
    assert stored() == list(typed.values())


def test_an_optional_answer_can_be_cleared(page, asked):
    kinds = {"choices": ["Yes", "No"]}, {"scale": ["Low", "High"]}, {"probe": "shares"}, FINE
    stored = asked(*({**kind, "optional": True} for kind in kinds))
    for question in page.locator("fieldset").all():
        question.locator("input").first.click()
        question.get_by_text("Clear this answer").click()
    assert stored() == [""] * len(kinds)


def test_a_reload_keeps_a_half_filled_form_and_the_next_page_keeps_nothing_of_it(page, asked):
    stored = asked({}, {"choices": ["Yes", "No"]}, {"probe": "shares"}, FINE, {"probe": "slider"})
    page.fill("textarea", "my own words")
    page.check("[value=No]")
    page.get_by_label("capable").fill("70")
    page.locator("[type=range]").nth(2).fill("12")
    page.reload()
    assert refusal(page) == "Please answer: Well?"
    page.locator("[type=range]").last.fill("5")
    assert stored() == ["my own words", "No", "30 70", "12", "95 5"]
    assert "my own words" not in page.evaluate("JSON.stringify(sessionStorage)")


@pytest.mark.parametrize("way", ["click", "slow double click", "Enter", "Space"])
def test_a_second_press_skips_no_page(page, visit, tmp_path, way):
    page.clock.install(time=0)
    forms = [
        {"when": "start", "title": title, "text": "Read this."} for title in ("First", "Second")
    ]
    site = visit(custom_plan(tmp_path, forms=forms))
    go_to(page, "#title:text('First')")
    stop_the_clock(page)
    spot, sent = middle(page, "button.primary"), []
    page.on("request", lambda request: sent.append(request.post_data))

    def press(count):
        if "click" in way:
            page.mouse.move(*spot)
            clicks = count if way == "slow double click" else 1
            page.mouse.down(click_count=clicks)
            page.mouse.up(click_count=clicks)
        else:
            page.press("button.primary", way)

    press(1)
    page.wait_for_selector("#title:text('Second')")
    assert middle(page, "button.primary") == spot
    if way == "slow double click":
        page.clock.run_for(700)
    press(2)
    assert page.inner_text(".wait") == "" and len(sent) == 1
    page.clock.run_for(700)
    press(1)
    page.wait_for_selector("#moves button")
    assert len(site.participant().results) == 4


def test_a_double_tap_on_a_move_sets_no_slider_that_takes_its_place(browser, host, tmp_path):
    site = host(custom_plan(tmp_path, forms=[form("between_moves", probe="shares")]))
    with browser.new_context(
        viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True
    ) as phone:
        page = phone.new_page()
        page.clock.install(time=0)
        page.goto(site.url + LINK)
        page.wait_for_selector("form.sheet")
        go_to(page, "#moves button")
        stop_the_clock(page)
        x, y = middle(page, "#moves button")
        page.touchscreen.tap(x, y)
        page.wait_for_selector(".shares")
        place = {"position": "fixed", "left": f"{x - 30}px", "top": f"{y - 20}px", "width": "200px"}
        page.locator("[type=range]").first.evaluate(
            "(slider, place) => Object.assign(slider.style, place)", place
        )
        page.touchscreen.tap(x, y)
        assert page.locator(".untouched").count() == 1
        page.clock.run_for(700)
        page.touchscreen.tap(x, y)
        page.wait_for_selector(".untouched", state="detached")


@pytest.mark.parametrize("way", ["click", "key"])
def test_on_a_slow_connection_a_move_shows_at_once_and_a_retry_is_no_move(page, serve, way):
    page.emulate_media(reduced_motion="reduce")
    page.clock.install(time=0)
    page.goto((site := serve()).url + LINK)
    page.wait_for_selector("form.sheet")
    go_to(page, "#moves button", "Both choices added together", "Only go forward")
    stop_the_clock(page)
    held, spot = [], middle(page, "#moves button[value=left]")
    page.route("**/sheet*", lambda route: held.append(route), times=1)

    def press():
        page.mouse.click(*spot) if way == "click" else page.keyboard.press("ArrowLeft")

    with page.expect_request("**/sheet*"):
        press()
    assert page.inner_text("#queued") == "You chose left…"
    keep_picture(page, "sending")
    page.clock.run_for(1500)
    press()
    assert "still on its way" in page.inner_text("#problem")
    held[0].continue_()
    page.wait_for_selector("#move:text('Move 2')")
    assert (page.inner_text("#queued"), len(site.participant().moves)) == ("", 1)


def test_a_shared_browser_forgets_consent_and_can_be_handed_over_after_a_refusal(page, serve):
    page.goto(serve(shared_browser=True).url)
    page.check("[value='I agree']")
    page.reload()
    page.wait_for_selector("form.sheet")
    assert not page.locator(":checked").count()
    fill_form(page, "I do not agree")
    page.click("#leave:text('Hand over')")
    page.wait_for_selector("[value='I agree']")
    page.evaluate(GO_ON, [])
    assert page.inner_text("#title") == "Instructions"
