"""The page of a replay: a timeline, and each game with its rounds' pictures and its differences."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import zip_longest
from typing import NamedTuple

import cv2

from opaque_ros.errors import InputError
from opaque_ros.io.html import render_page
from opaque_ros.perception.camera.encodings import read_image
from opaque_ros.perception.drawing import draw_reading
from opaque_ros.perception.images import BgrImage
from opaque_ros.recording.replay import ReplayedGame
from opaque_ros.recording.watching import Moment, Recording
from opaque_ros.text import counted, points
from opaque_ros.trial import events
from opaque_ros.trial.explanation import policy_name

_PICTURE_WIDTH = 640  # px
_JPEG_QUALITY = 75
_MAX_UNSURE = 20
"""How many unsure readings are shown. A tower that stays unreadable would fill the page."""


class _Mark(NamedTuple):
    """A point of a timeline. `kind` is its CSS class."""

    time: float
    kind: str
    text: str


def replay_page(
    name: str,
    recordings: Sequence[Recording],
    games: Sequence[ReplayedGame],
    caveats: Sequence[str],
) -> str:
    """The page's HTML, with its pictures in it."""
    unsure = [moment for recording in recordings for moment in recording.unsure]
    moments = unsure[:_MAX_UNSURE]
    for game in games:
        moments += [*game.rounds, *(difference.moment for difference in game.differences)]
    return render_page(
        "recording/replay.html",
        title=f"Replay of {name}",
        recordings=recordings,
        games=games,
        caveats=caveats,
        unsure=unsure[:_MAX_UNSURE],
        unsure_count=len(unsure),
        pictures=dict(_pictures(moments)),
        marks=[sorted(_marks(game)) for game in games],
        clock=_clock,
        counted=counted,
        points=points,
        policy_name=policy_name,
        zip_longest=zip_longest,
    )


def _pictures(moments: Iterable[Moment]) -> Iterator[tuple[Moment, str]]:
    """Each moment that has a frame, and that frame as a data URI, with its reading drawn on it."""
    pending: dict[Recording, list[Moment]] = {}
    for moment in sorted(moments, key=lambda moment: -moment.time):
        pending.setdefault(moment.recording, []).append(moment)
    for recording, latest_first in pending.items():
        for message in recording.frame_messages():
            with suppress(InputError):  # The next frame will do.
                while latest_first and latest_first[-1].time <= message.time:
                    image, moment = read_image(message.parsed()), latest_first.pop()
                    if moment.reading:
                        image = draw_reading(image, moment.reading)
                    yield moment, _jpeg_uri(image)


def _jpeg_uri(image: BgrImage) -> str:
    scale = min(1.0, _PICTURE_WIDTH / image.shape[1])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.data).decode()}"


def _marks(game: ReplayedGame) -> Iterator[_Mark]:
    for difference in game.differences:
        yield _Mark(difference.moment.time, "difference", str(difference))
    if game.seen:
        rounds = zip(game.rounds, game.seen.human, game.seen.robot, strict=False)
        for number, (moment, human, robot) in enumerate(rounds, 1):
            yield _Mark(moment.time, "seen", f"The frames show round {number}: {human}, {robot}.")
    for timed in game.log.log if game.log else ():
        if described := _describe(timed.event):
            yield _Mark(timed.time, *described)


def _describe(event: events.Event) -> tuple[str, str] | None:
    """The kind and the text of an event's mark, if it has one."""
    match event:
        case events.GameStarted():
            return "event", "The practice begins." if event.practice else "The game begins."
        case events.PersonMoved():
            return "human", f"The person's {event.move} is stored. {event.reason}"
        case events.ArmSent():
            return "event", "The arm is sent home." if event.park else "The arm sets out."
        case events.RobotMoved():
            return "robot", f"The robot's move ends round {event.round + 1}. {event.reason}"
        case events.Corrected():
            return "pause", f"Round {event.round + 1} is corrected to {event.move}: {event.reason}"
        case events.Paused():
            return "pause", f"Paused: {event.detail}"
        case events.ArmHesitated():
            return "pause", f"The arm waited for {event.seconds:.1f} s: {event.detail}"
        case events.Resumed():
            return "event", "Resumed."
        case events.Guessed():
            return "human", f"The person guesses {event.robot_type}."
    return None


def _clock(time: float, with_date: bool = False) -> str:
    """A Unix time in this computer's time zone."""
    moment = datetime.fromtimestamp(time).astimezone()
    if with_date:
        return f"{moment:%Y-%m-%d %H:%M:%S %Z}"
    return f"{moment:%H:%M:%S}.{moment.microsecond // 100_000}"
