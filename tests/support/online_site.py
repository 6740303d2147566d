"""An online study on loopback, and a participant who takes it with no browser."""

import json
import urllib.error
import urllib.request
from contextlib import ExitStack, closing

import pytest

from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster
from opaque_ros.web import online
from opaque_ros.web.server import Server
from tests.support.browser import fill_form

RIGHT = (
    "Both choices added together",
    "Only go forward",
    "The blue car leaves the road",
    "It would drive on unharmed",
)
LINK = "?PROLIFIC_PID=007&STUDY_ID=s1&SESSION_ID=x9"


class Site:
    def __init__(self, path, plan):
        self.path, self.plan, self.port, self._stack = path, plan, 0, ExitStack()
        self.restart()

    def restart(self):
        self.close()
        self.log = log = self._stack.enter_context(closing(EventLog(self.path, durable=False)))
        routes = online.online_routes(OnlineStudy(log, self.plan), "secret")
        self.url = self._stack.enter_context(closing(Server(routes, port=self.port))).url
        self.port = int(self.url.split(":")[-1].strip("/"))

    def close(self):
        self._stack.close()

    def participant(self, name="007"):
        return read_roster(self.path).participants[name]


class Client:
    def __init__(self, site, link=LINK):
        self.site, self.link = site, link
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        self.page = self.get("page" + link)

    def get(self, route, data=None, **headers):
        with self.opener.open(
            urllib.request.Request(self.site.url + route, data, headers)
        ) as answer:
            return json.load(answer)

    def status(self, *request, **headers):
        with pytest.raises(urllib.error.HTTPError) as refusal:
            self.get(*request, **headers)
        return refusal.value.code

    def send(self, **fields):
        self.page = self.get(
            "sheet" + self.link, json.dumps({"ticket": self.page["ticket"], **fields}).encode()
        )

    def reload(self, link=None):
        self.link = self.link if link is None else link
        self.page = self.get("page" + self.link)
        return self.page

    def post(self, route, **fields):
        return self.get(
            route + self.link, json.dumps(fields).encode(), Authorization="Bearer secret"
        )

    def go_on(self):
        if self.page["playing"]:
            return self.send(move="forward")
        offered = {
            question["id"]: question["choices"] or ["4"] for question in self.page["questions"]
        }
        right = {
            name: next((one for one in all_ if one in RIGHT), all_[0])
            for name, all_ in offered.items()
        }
        return self.send(answers=right)

    def reach_the_road(self):
        while not self.page["title"].startswith("Drive 1"):
            self.go_on()
        return self

    def finish(self):
        while not self.page["ended"]:
            self.go_on()
        return self


def drive(page, move):
    ticket = page.get_attribute("body", "data-ticket")
    move()
    page.wait_for_selector(f"body:not([data-ticket='{ticket}'])")


def reach_the_road(page):
    """Consent, pass the comprehension questions and drive the practice."""
    for _ in range(3):
        fill_form(page, *RIGHT)
    practise(page)


def practise(page):
    for _ in range(3):
        page.wait_for_selector("#moves button")
        drive(page, lambda: page.keyboard.press("ArrowUp"))
    fill_form(page)
