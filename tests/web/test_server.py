import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from aiohttp import web

from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.web.online import online_routes
from opaque_ros.web.server import Server

OTHERS_COOKIES = ['g_state={"i_l":0}', "name=Jo Smith", "a[b]=1", "bare"]


async def hello(_):
    return web.Response(text="hello")


def ask(server, target, body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", urlsplit(server.url).port)) as connection:
        connection.request("POST" if body else "GET", target, body, headers)
        answer = connection.getresponse()
        return answer.status, answer.getheader("Set-Cookie", "").partition(";")[0], answer.read()


def test_off_loopback_nothing_is_served_without_the_printed_token_which_survives_a_restart(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    routes = [web.get("/", hello), web.get("/camera.jpg", hello), web.post("/press", hello)]
    with closing(Server(routes, "0.0.0.0")) as server:
        strangers = [
            ("/",),
            ("/?token=guess",),
            ("/camera.jpg",),
            ("/pages/shared/base.css",),
            ("/press", "{}"),
        ]
        assert {ask(server, *request)[0] for request in strangers} == {403}
        status, cookie, _ = ask(server, f"/?{urlsplit(server.url).query}")
        assert status == 200
    with closing(Server(routes, "0.0.0.0")) as server:
        assert ask(server, "/press", "{}", Cookie="; ".join([*OTHERS_COOKIES, cookie]))[0] == 200
    with closing(Server(routes)) as server:
        assert (urlsplit(server.url).query, ask(server, "/")[0]) == ("", 200)


@pytest.mark.parametrize(
    "host", ["localhost:abc", "[x", "localhost:99999", "a b", "", "xn--", "\xff", "a\0b", ":80"]
)
def test_a_malformed_host_is_refused_without_a_traceback(host, caplog):
    with closing(Server([web.get("/", hello)])) as server:
        assert ask(server, "/", Host=host)[0] in (400, 403)
    assert [record.getMessage() for record in caplog.records if record.exc_info] == []


def test_another_sites_cookies_lock_nobody_out(tmp_path, plans):
    with closing(EventLog(tmp_path / "study.sqlite", durable=False)) as log:
        study = OnlineStudy(log, plans["driving"])
        with closing(Server(online_routes(study, "secret"))) as server:
            for number, other in enumerate(OTHERS_COOKIES):
                _, own, page = ask(server, f"/page?PROLIFIC_PID=p{number}")
                sheet = json.dumps(
                    {"ticket": json.loads(page)["ticket"], "answers": {"consent": "I agree"}}
                )
                ask(
                    server,
                    f"/sheet?PROLIFIC_PID=p{number}",
                    sheet,
                    Cookie=f"{other}; {own}; {other}",
                )
    assert len(study.roster.participants) == len(OTHERS_COOKIES)
