import json
from contextlib import closing
from urllib.error import HTTPError

import pytest

from opaque_ros.cli.main import main
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.web.online import online_routes
from opaque_ros.web.server import Server
from tests.support.browser import fill_form, keep_picture
from tests.support.online_site import LINK, Client, drive, reach_the_road
from tests.support.running_command import running


@pytest.fixture
def on_the_road(page, serve):
    site = serve()
    page.emulate_media(reduced_motion="reduce")
    page.goto(site.url + LINK)
    reach_the_road(page)
    page.wait_for_selector("#title:text('Drive 1')")
    return site


def test_a_move_outlasts_a_bad_gateway_a_lost_answer_and_a_hang_and_counts_once(page, on_the_road):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    def bad_gateway(route):
        route.fulfill(
            status=502, content_type="text/html", body="<html><h1>502 Bad Gateway</h1></html>"
        )

    page.clock.install()
    for count, mishap in enumerate((bad_gateway, lose_the_answer, lambda _: None), 1):
        page.route("**/sheet*", mishap, times=1)
        before = page.get_attribute("body", "data-ticket")
        with page.expect_request("**/sheet*"):
            page.keyboard.press("ArrowLeft")
        page.wait_for_selector("#connection:has-text('Reconnecting')")
        assert "<" not in page.inner_text("body")
        keep_picture(page, "reconnecting")
        page.clock.fast_forward(9000)
        page.wait_for_selector(f"body:not([data-ticket='{before}'])")
        participant = on_the_road.participant()
        assert len(participant.moves or participant.results[-1].moves) == count


def test_quick_keys_are_kept_and_those_past_the_end_are_visibly_refused(page, on_the_road):
    held = []
    page.route("**/sheet*", lambda route: held.append(route), times=1)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    with page.expect_request("**/sheet*"):
        for key in ("ArrowLeft", "ArrowUp", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
    assert page.inner_text("#queued") == "You chose left… Next: forward, right, left"
    held[0].continue_()
    page.clock.resume()
    page.wait_for_selector("#problem:has-text('not counted: left')")
    assert [move.human for move in on_the_road.participant().results[-1].moves] == [
        "left",
        "forward",
        "right",
    ]


def test_a_study_runs_under_a_path(page, plans, tmp_path):
    with closing(EventLog(tmp_path / "online.sqlite", durable=False)) as log:
        routes = online_routes(OnlineStudy(log, plans["driving"]), "secret", path="/lab/study")
        with closing(Server(routes, public_url="https://example.org/lab/study")) as server:
            asked = []
            page.on("request", lambda request: asked.append(request.url))
            page.emulate_media(reduced_motion="reduce")
            page.goto(f"{server.url}lab/study{LINK}")
            for _ in range(2):
                fill_form(page)
            drive(page, lambda: fill_form(page))
            page.goto(f"{server.url}lab/study/operator#secret")
            page.wait_for_selector("#participants td:text('007')")
    assert all(address.startswith(f"{server.url}lab/study") for address in asked)
    assert [cookie["path"] for cookie in page.context.cookies()] == ["/lab/study"]


def test_a_full_disk_is_told_to_the_operator_and_its_path_to_no_participant(
    serve, caplog, connections
):
    client = Client(site := serve())
    # SQLite gives the same error at its page limit as on a full disk.
    connections[0].execute("PRAGMA max_page_count = 1")
    with pytest.raises(HTTPError, match="503") as refusal:
        client.finish()
    told = refusal.value.read().decode()
    assert "keep this page open" in told and site.path.name not in told
    assert str(site.path) in client.get("progress", Authorization="Bearer secret")["problem"]
    assert "disk is full" in caplog.text
    connections[0].execute("PRAGMA max_page_count = 100000")
    client.finish()
    assert client.get("progress", Authorization="Bearer secret")["problem"] == ""
    assert len(list(site.participant().plays())) == 12


def test_a_dry_run_has_its_own_store_which_refuses_a_second_server_and_real_participants(
    tmp_path, capsys
):
    with running("online", "trust", "--simulated", "--port", 0, cwd=tmp_path) as server:
        server.url = server.stdout.readline().split()[-1]
        Client(server).go_on()
        (store,) = tmp_path.glob("*.sqlite")
        assert store.name == "trust-simulated.sqlite"
        assert main(["online", "trust", "--simulated", "--store", str(store), "--port", "0"]) == 2
        assert "in use by another running study" in capsys.readouterr().err
        server.kill()
    assert main(["online", "trust", "--store", str(store), "--port", "0"]) == 2
    assert "holds simulated participants" in capsys.readouterr().err


def test_half_an_emoji_is_stored_as_a_replacement_character(serve):
    client = Client(site := serve(last=(Question("why", "Why?"),)))
    while client.page["title"] != "Last questions":
        client.go_on()
    client.get(
        "sheet" + LINK,
        json.dumps({"ticket": client.page["ticket"], "answers": {"why": "half\ud83d"}}).encode(),
    )
    assert site.participant().results[-1].answers == {"why": "half\ufffd"}
