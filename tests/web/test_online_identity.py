import time
from urllib.error import HTTPError
from urllib.parse import quote

import pytest

from opaque_ros.study.protocol.schema import Completion
from opaque_ros.study.store.roster import read_roster
from tests.support.accessibility import assert_accessible
from tests.support.browser import fill_form, keep_picture
from tests.support.online_site import LINK, Client


@pytest.mark.parametrize("link", [LINK, ""])
def test_the_resume_code_goes_on_at_the_same_page_in_another_browser(serve, link):
    first = Client(site := serve(), link).reach_the_road()
    first.go_on()
    second = Client(site, link)
    assert second.page["resumable"] and not second.page["resume_code"]
    with pytest.raises(HTTPError, match="400"):
        second.post("resume", code="AAAA-AAAA-AAAA")
    second.post("resume", code=first.page["resume_code"].lower().replace("-", " "))
    site.restart()
    assert second.reload() == first.page
    assert len(read_roster(site.path).participants) == 1


def test_ones_own_code_does_not_open_anothers_link(serve):
    Client(site := serve()).go_on()
    other = Client(site, "?PROLIFIC_PID=008")
    other.go_on()
    code = other.page["resume_code"]
    assert "another browser" in other.reload(LINK)["text"]
    with pytest.raises(HTTPError, match="400"):
        other.post("resume", code=code)


def test_a_release_lets_one_browser_in_within_a_day(serve, monkeypatch):
    first = Client(site := serve()).reach_the_road()
    second = Client(site)
    assert second.status("release", b'{"id": "007"}') == 401
    second.send(ticket="released")
    assert second.page["ended"]
    assert second.post("release", id="007") == {"resume_code": first.page["resume_code"]}
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time(): now + 25 * 3600)  # noqa: B008
        assert second.reload()["ended"]
    second.reload()
    second.send()
    assert second.page == first.page
    assert "another browser" in Client(site).page["text"]


def test_a_browser_takes_part_once_whatever_address_it_opens(serve):
    client = Client(site := serve(finished=Completion("DONE"))).finish()
    for link in ("", "?PROLIFIC_PID=008"):
        assert "used for this study already" in client.reload(link)["text"]
        assert client.page["completion"]["code"] == ""
        client.send(answers={"consent": "I agree"})
    assert client.reload(LINK)["completion"]["code"] == "DONE"
    assert list(read_roster(site.path).participants) == ["007"]


def test_a_required_id_turns_the_bare_address_away(serve):
    client = Client(site := serve(id_required=True), "")
    client.send(answers={"consent": "I agree"})
    assert "does not say who you are" in client.page["text"]
    assert not read_roster(site.path).participants


def test_a_shared_browser_gives_each_person_a_fresh_start(serve):
    client = Client(site := serve(shared_browser=True, finished=Completion("DONE")), "").finish()
    assert client.page["completion"]["code"] == "DONE"
    assert client.reload()["questions"][0]["id"] == "consent"
    client.go_on()
    assert client.reload()["title"] == "Instructions"
    client.post("leave")
    for link in ("", LINK, "?PROLIFIC_PID=008"):
        assert client.reload(link)["questions"][0]["id"] == "consent"
        client.go_on()
    assert len(read_roster(site.path).participants) == 5


def test_an_unfilled_placeholder_is_no_id(serve):
    client = Client(serve())
    placeholders = [
        "${e://Field/PROLIFIC_PID}",
        "{{%PROLIFIC_PID%}}",
        "%SURVEY_CODE%",
        "{TOKEN}",
        "[pid]",
        "<ID>",
    ]
    for placeholder in [
        *placeholders,
        "$WORKER",
        "@id@",
        "undefined",
        "prolific_pid",
        "ASSIGNMENT_ID_NOT_AVAILABLE",
    ]:
        assert client.status(f"page?PROLIFIC_PID={quote(placeholder)}") == 400
    for name in ("5f1a2b3c4d5e6f7a8b9c0d1e", "A2XK-9", "null7", "ann@example.org"):
        assert not client.reload(f"?PROLIFIC_PID={quote(name)}")["ended"]


def test_in_a_browser_a_lost_cookie_is_made_good_by_the_code_or_by_the_operator(page, serve):
    site = serve()
    page.goto(site.url + LINK)
    fill_form(page)
    code = page.inner_text("#resume-code")
    page.context.clear_cookies()
    page.reload()
    page.fill("#code", code)
    assert_accessible(page)
    keep_picture(page, "locked-out")
    page.keyboard.press("Enter")
    page.wait_for_selector("#title:text('Instructions')")

    page.context.clear_cookies()
    page.goto(site.url + "operator#secret")
    page.fill("#locked-out", "007")
    page.click("#release button")
    page.wait_for_selector(f"#released:has-text('{code}')")
    page.goto(site.url + LINK)
    fill_form(page)
    page.wait_for_selector("#title:text('Instructions')")
