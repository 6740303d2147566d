"""Calibration in the browser: draw a box round a known tower, watch it being read, and save."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from aiohttp import web

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_json
from opaque_ros.perception.calibration.file import save_calibration, try_load_calibration
from opaque_ros.perception.calibration.fitting import (
    calibrate,
    calibration_warnings,
    refine,
    split_names,
    with_empty_place,
    with_person_zone,
)
from opaque_ros.perception.calibration.model import Box, Calibration
from opaque_ros.perception.calibration.review import ListQuestion, question_block_list
from opaque_ros.perception.calibration.sample import CalibrationRefused
from opaque_ros.perception.camera.capture import Viewfinder
from opaque_ros.perception.camera.image_files import BgrImage
from opaque_ros.perception.reader import TowerReader
from opaque_ros.web.server import page_route

_LAST_ANSWER_SECONDS = 0.3


@dataclass(frozen=True)
class _Tower:
    blocks: str
    box: Box


@dataclass(frozen=True)
class _Zone:
    box: Box | None


@dataclass(frozen=True)
class _Moment:
    seconds: float


@dataclass(frozen=True)
class _Answer:
    keep: bool


@dataclass(frozen=True)
class _Step:
    """Everything that one change leaves, so that Undo can go back to it.

    Attributes:
        learnt: None until a tower is. Its own person zone does not count.
        shown: the picture, the names and the box of the tower that was last learnt, if any.
    """

    learnt: Calibration | None = None
    zone: Box | None = None
    shown: tuple[BgrImage, list[str], Box] | None = None
    question: ListQuestion | None = None


class CalibrationPage:
    """Calibrates from `preview`, or adds to an `earlier` calibration.

    Nothing is written until the user saves.

    Args:
        empty: a picture of the tower's place with no tower.
        game_in_words: where a tabletop's game follows at the same address, tells what will be
        played with a
            calibration, or raises `InputError` to keep that from being saved.
    """

    def __init__(
        self,
        preview: Viewfinder,
        output: Path,
        *,
        blocks: str = "",
        person_zone: Box | None = None,
        earlier: Calibration | None = None,
        empty: BgrImage | None = None,
        game_in_words: Callable[[Calibration], str] | None = None,
    ) -> None:
        self._game_in_words = game_in_words
        self._preview, self._output, self._blocks, self._empty = preview, output, blocks, empty
        self._history: list[_Step] = []
        self._reader: TowerReader | None = None
        self._refused: tuple[tuple[Box, str], ...] = ()
        self._stored = earlier if earlier and try_load_calibration(output) == earlier else None
        self._saved, self._awaited = threading.Event(), False
        if earlier and empty is not None:
            earlier = with_empty_place(earlier, empty)
        self._keep([_Step(earlier, person_zone or (earlier.person_zone if earlier else None))])

    def routes(self) -> list[web.RouteDef]:
        """For `opaque_ros.web.server.Server`. Every post is answered with the new state."""
        return [
            page_route("/", "operator/calibrate.html"),
            web.get("/picture.jpg", self._picture),
            web.get("/state", self._state),
            web.post("/seek", self._seek),
            web.post("/learn", self._learn),
            web.post("/answer", self._answer),
            web.post("/empty", self._take_empty),
            web.post("/undo", self._undo),
            web.post("/zone", self._set_zone),
            web.post("/save", self._save),
        ]

    def wait_until_saved(self) -> Calibration:
        """Block until the user has saved, and return what was saved."""
        self._awaited = True
        self._saved.wait()
        assert self._stored is not None
        return self._stored

    @property
    def _now(self) -> _Step:
        return self._history[-1]

    def _result(self) -> Calibration:
        if self._now.learnt is None:
            raise InputError("learn a tower first")
        return with_person_zone(self._now.learnt, self._now.zone)

    def _is_unsaved(self) -> bool:
        learnt, zone, stored = self._now.learnt, self._now.zone, self._stored
        if learnt is None:
            return zone is not None
        return (
            stored is None
            or stored.person_zone != zone
            or replace(learnt, person_zone=zone) != stored
        )

    def _keep(self, history: list[_Step]) -> None:
        learnt = history[-1].learnt
        self._history, self._reader, self._refused = (
            history,
            TowerReader(learnt) if learnt else None,
            (),
        )

    def _learn_tower(self, image: BgrImage, names: list[str], box: Box) -> None:
        """Add a tower of `names`.

        While the last one's names are in question, it takes that one's place.
        """
        history = self._history[:-1] if self._now.question else self._history
        before = history[-1]
        learnt = (
            refine(before.learnt, image, names, box)
            if before.learnt
            else calibrate(image, names, box)
        )
        if before.learnt is None and self._empty is not None:
            learnt = with_empty_place(learnt, self._empty)
        question = question_block_list(learnt, image, names, box)
        self._keep([*history, _Step(learnt, before.zone, (image, names, box), question)])

    def _check_answered(self) -> None:
        if self._now.question:
            raise InputError("first say whether the list of blocks is right")

    def _game(self) -> str:
        try:
            return (
                self._game_in_words(self._now.learnt)
                if self._game_in_words and self._now.learnt
                else ""
            )
        except InputError as error:
            return f"{error}."

    async def _picture(self, _: web.Request) -> web.Response:
        return web.Response(
            body=cv2.imencode(".jpg", self._preview.current())[1].tobytes(),
            content_type="image/jpeg",
        )

    async def _state(self, _: web.Request) -> web.Response:
        preview, step = self._preview, self._now
        state = {
            "live": preview.live,
            "seconds": preview.seconds,
            "blocks": self._blocks,
            "zone": step.zone,
        }
        state |= {
            "output": str(self._output),
            "can_undo": len(self._history) > 1,
            "learnt": [],
            "warnings": [],
        }
        state |= {
            "unsaved": self._is_unsaved(),
            "ends_on_saving": self._awaited,
            "refused": self._refused,
        }
        state |= {"game_follows": bool(self._game_in_words), "game": self._game()}
        if step.learnt:
            looks = step.learnt.blocks.items()
            state["learnt"] = [
                {"name": name, "rgb": look.colours[0], "height": look.height}
                for name, look in looks
            ]
            state["warnings"] = [] if step.question else calibration_warnings(step.learnt)
            state |= {
                "question": step.question and vars(step.question),
                "empty": bool(step.learnt.empty),
            }
            state["listed"] = _names_on_blocks(step)
        try:
            image = preview.current()
        except InputError as error:
            return web.json_response(state | {"trouble": str(error)})
        state["size"] = image.shape[1::-1]
        if self._reader:
            reading = self._reader.read(image)
            cause, advice = (
                (reading.cause.name.lower(), reading.cause.advice) if reading.cause else (None, "")
            )
            state["reading"] = vars(reading) | {"cause": cause, "advice": advice}
        return web.json_response(state)

    async def _seek(self, request: web.Request) -> web.Response:
        seconds = from_json(_Moment, await request.read(), "the request").seconds
        if not self._preview.seconds:
            raise InputError("only a video has other moments")
        self._refused = ()
        self._preview.seek(min(max(seconds, 0), self._preview.seconds))
        return await self._state(request)

    async def _learn(self, request: web.Request) -> web.Response:
        tower = from_json(_Tower, await request.read(), "the request")
        try:
            self._learn_tower(self._preview.current(), split_names(tower.blocks), tower.box)
        except CalibrationRefused as refusal:
            self._refused = refusal.seen
            raise
        return await self._state(request)

    async def _answer(self, request: web.Request) -> web.Response:
        keep = from_json(_Answer, await request.read(), "the request").keep
        step = self._now
        if step.question is None or step.shown is None:
            raise InputError("no names are in question")
        if keep:
            self._keep([*self._history[:-1], replace(step, question=None)])
        elif step.question.better:
            self._learn_tower(step.shown[0], step.question.better, step.shown[2])
        return await self._state(request)

    async def _take_empty(self, request: web.Request) -> web.Response:
        self._check_answered()
        learnt = with_empty_place(self._result(), self._preview.current())
        self._keep([*self._history, _Step(learnt, self._now.zone)])
        return await self._state(request)

    async def _undo(self, request: web.Request) -> web.Response:
        self._keep(self._history[:-1] or self._history)
        return await self._state(request)

    async def _set_zone(self, request: web.Request) -> web.Response:
        self._check_answered()
        box, step = from_json(_Zone, await request.read(), "the request").box, self._now
        if step.learnt:
            box = with_person_zone(step.learnt, box).person_zone
        if box != step.zone:
            self._keep([*self._history, replace(step, zone=box)])
        return await self._state(request)

    async def _save(self, request: web.Request) -> web.Response:
        self._check_answered()
        if self._game_in_words:
            self._game_in_words(self._result())
        save_calibration(self._result(), self._output)
        self._stored = self._result()
        asyncio.get_running_loop().call_later(_LAST_ANSWER_SECONDS, self._saved.set)
        return await self._state(request)


def _names_on_blocks(step: _Step) -> list[tuple[Box, str]]:
    """Each listed name with its share of the drawn box, for a picture that is not read for sure."""
    if step.shown is None or step.learnt is None:
        return []
    _, names, (x0, y0, x1, y1) = step.shown
    heights = {name.casefold(): look.height for name, look in step.learnt.blocks.items()}
    levels = np.cumsum([0, *(heights[name.strip().casefold()] for name in names)])
    rows = np.rint(
        max(y0, y1) - abs(y1 - y0) * levels / (levels[-1] + step.learnt.stand.top_face)
    ).tolist()
    return [
        ((x0, top, x1, bottom), name.strip())
        for name, bottom, top in zip(names, rows, rows[1:], strict=False)
    ]
