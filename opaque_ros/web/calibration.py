"""The calibration page's server: draw a box around a known tower, see it read, and save."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import cv2
from aiohttp import web

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_json
from opaque_ros.perception.calibration.block_names import split_names
from opaque_ros.perception.calibration.file import save_calibration, try_load_calibration
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.calibration.review import calibration_warnings
from opaque_ros.perception.calibration.sample import CalibrationRefused, LabelledBoxes
from opaque_ros.perception.calibration.session import CalibrationSession
from opaque_ros.perception.camera.capture import Viewfinder
from opaque_ros.perception.images import BgrImage, Box, image_size
from opaque_ros.perception.reader import TowerReader
from opaque_ros.web.server import page_route

_LAST_RESPONSE_SECONDS = 0.3  # for the response to Save to be sent before the server closes

_Body = TypeVar("_Body")


@dataclass(frozen=True)
class _LearnBody:
    blocks: str
    box: Box


@dataclass(frozen=True)
class _ZoneBody:
    box: Box | None


@dataclass(frozen=True)
class _SeekBody:
    seconds: float


@dataclass(frozen=True)
class _AnswerBody:
    keep: bool


class CalibrationPage:
    """Serves a `CalibrationSession` on the images of `viewfinder`. Only Save writes `output`.

    Args:
        blocks: the text that the list of blocks starts with.
        earlier: a calibration to add to.
        empty: an image of the tower's place with no tower.
        game_in_words: given if a tabletop game follows at the same address. It describes the game
            that a calibration allows, or raises `InputError` to keep that from being saved.
    """

    def __init__(
        self,
        viewfinder: Viewfinder,
        output: Path,
        *,
        blocks: str = "",
        person_zone: Box | None = None,
        earlier: Calibration | None = None,
        empty: BgrImage | None = None,
        game_in_words: Callable[[Calibration], str] | None = None,
    ) -> None:
        self._viewfinder = viewfinder
        self._output = output
        self._initial_blocks = blocks
        self._game_in_words = game_in_words
        self._session = CalibrationSession(earlier, person_zone, empty)
        self._saved = earlier if earlier and try_load_calibration(output) == earlier else None
        self._save_answered = threading.Event()
        self._ends_on_saving = False
        self._reader: TowerReader | None = None
        self._refused_boxes: LabelledBoxes = ()
        self._draft_changed()

    def routes(self) -> list[web.RouteDef]:
        """The routes for `Server`. Every POST is answered with the new state."""
        return [
            page_route("/", "operator/calibrate.html"),
            web.get("/picture.jpg", self._picture),
            web.get("/state", self._state),
            web.post("/seek", self._seek),
            web.post("/learn", self._learn),
            web.post("/answer", self._answer),
            web.post("/empty", self._learn_empty_place),
            web.post("/undo", self._undo),
            web.post("/zone", self._set_zone),
            web.post("/save", self._save),
        ]

    def wait_until_saved(self) -> Calibration:
        """Block until the user has saved, and return what was saved."""
        self._ends_on_saving = True
        self._save_answered.wait()
        assert self._saved is not None
        return self._saved

    async def _picture(self, _request: web.Request) -> web.Response:
        _, jpeg = cv2.imencode(".jpg", self._viewfinder.current())
        return web.Response(body=jpeg.tobytes(), content_type="image/jpeg")

    async def _state(self, _request: web.Request) -> web.Response:
        return web.json_response(self._page_state() | self._draft_state() | self._camera_state())

    async def _seek(self, request: web.Request) -> web.Response:
        body = await _parse(request, _SeekBody)
        if not self._viewfinder.duration:
            raise InputError("only a video has other moments")
        self._refused_boxes = ()
        self._viewfinder.seek(min(max(body.seconds, 0), self._viewfinder.duration))
        return await self._state(request)

    async def _learn(self, request: web.Request) -> web.Response:
        body = await _parse(request, _LearnBody)
        try:
            image = self._viewfinder.current()
            self._session.learn_tower(image, split_names(body.blocks), body.box)
        except CalibrationRefused as refusal:
            self._refused_boxes = refusal.seen
            raise
        self._draft_changed()
        return await self._state(request)

    async def _answer(self, request: web.Request) -> web.Response:
        body = await _parse(request, _AnswerBody)
        self._session.answer(keep_list=body.keep)
        self._draft_changed()
        return await self._state(request)

    async def _learn_empty_place(self, request: web.Request) -> web.Response:
        self._session.learn_empty_place(self._viewfinder.current())
        self._draft_changed()
        return await self._state(request)

    async def _undo(self, request: web.Request) -> web.Response:
        self._session.undo()
        self._draft_changed()
        return await self._state(request)

    async def _set_zone(self, request: web.Request) -> web.Response:
        body = await _parse(request, _ZoneBody)
        self._session.set_person_zone(body.box)
        self._draft_changed()
        return await self._state(request)

    async def _save(self, request: web.Request) -> web.Response:
        calibration = self._session.result()
        if self._game_in_words:
            self._game_in_words(calibration)  # raises if these blocks make no game
        save_calibration(calibration, self._output)
        self._saved = calibration
        asyncio.get_running_loop().call_later(_LAST_RESPONSE_SECONDS, self._save_answered.set)
        return await self._state(request)

    def _draft_changed(self) -> None:
        calibration = self._session.draft.calibration
        self._reader = TowerReader(calibration) if calibration else None
        self._refused_boxes = ()

    def _page_state(self) -> dict[str, object]:
        return {
            "initial_blocks": self._initial_blocks,
            "output": str(self._output),
            "unsaved": self._session.differs_from(self._saved),
            "can_undo": self._session.can_undo,
            "ends_on_saving": self._ends_on_saving,
            "game_follows": self._game_in_words is not None,
            "refused_boxes": self._refused_boxes,
        }

    def _draft_state(self) -> dict[str, object]:
        draft = self._session.draft
        calibration = draft.calibration
        if calibration is None:
            return {"zone": draft.person_zone, "learnt": [], "warnings": [], "game": ""}
        return {
            "zone": draft.person_zone,
            "learnt": [
                {"name": name, "rgb": block.colours[0], "height": block.height}
                for name, block in calibration.blocks.items()
            ],
            "warnings": [] if draft.question else calibration_warnings(calibration),
            "game": self._describe_game(calibration),
            "question": asdict(draft.question) if draft.question else None,
            "has_empty_place": bool(calibration.empty),
            "listed_boxes": draft.listed_boxes(),
        }

    def _camera_state(self) -> dict[str, object]:
        state = {"live": self._viewfinder.live, "duration": self._viewfinder.duration}
        try:
            image = self._viewfinder.current()
        except InputError as error:
            return {**state, "camera_error": str(error)}
        return {**state, "size": image_size(image), "reading": self._read(image)}

    def _read(self, image: BgrImage) -> dict[str, object] | None:
        if self._reader is None:
            return None
        reading = self._reader.read(image)
        return {
            "sure": reading.sure,
            "blocks": reading.blocks,
            "boxes": reading.boxes,
            "reason": reading.reason,
            "advice": reading.cause.advice if reading.cause else "",
        }

    def _describe_game(self, calibration: Calibration) -> str:
        if self._game_in_words is None:
            return ""
        try:
            return self._game_in_words(calibration)
        except InputError as error:
            return f"{error}."


async def _parse(request: web.Request, body_type: type[_Body]) -> _Body:
    return from_json(body_type, await request.read(), "the request")
