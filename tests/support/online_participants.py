"""Scripted participants of an online study, with no server."""

import asyncio
import csv
import time

from opaque_ros.study.store.privacy import study_code
from opaque_ros.study.store.roster import read_roster

AGREE = {"consent": "I agree"}
ANSWERS = {
    **AGREE,
    "control": "Both choices added together",
    "confused": "Only go forward",
    "preference": "4",
}


def visitor(study, name, key="", link=()):
    return study.visitor(key or f"key of {name}", {"PROLIFIC_PID": name, **dict(link)})


def take(study, name, pages=1000, key="", link=(), **answers):
    """Reply to this many pages, or to all of them."""

    async def reply_to_pages():
        person = visitor(study, name, key, link)
        page = study.page(person)
        for _ in range(pages):
            if page.ended:
                return
            move = "left" if page.playing else ""
            page = await study.receive(person, page.ticket, ANSWERS | answers, move)

    asyncio.run(reply_to_pages())


def reply(study, name, ticket, answers=(), move="", seconds=()):
    """Send one reply, and return the next page."""
    return asyncio.run(study.receive(visitor(study, name), ticket, dict(answers), move, seconds))


def let_pass(monkeypatch, seconds):
    """Move the clock on."""
    earlier = time.time
    monkeypatch.setattr(time, "time", lambda: earlier() + seconds)


def study_codes(store):
    return {
        name: study_code(participant)
        for name, participant in read_roster(store).participants.items()
    }


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))
