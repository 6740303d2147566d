"""Calibration in the browser: draw a box round a known tower, watch it being read, and save."""

import asyncio
import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
from aiohttp import web

from opaque_ros._records import from_json
from opaque_ros.errors import InputError
from opaque_ros.perception.calibration import Box, Calibration, save_calibration
from opaque_ros.perception.camera import Preview
from opaque_ros.perception.learning import calibrate, refine, split_names, warnings_about, with_person_zone
from opaque_ros.perception.reader import TowerReader
from opaque_ros.web.server import page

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


class CalibrationPage:
    """Calibrates from `preview`, or adds to an `earlier` calibration. Nothing is written until the user saves."""

    def __init__(
        self,
        preview: Preview,
        output: Path,
        *,
        blocks: str = "",
        person_zone: Box | None = None,
        earlier: Calibration | None = None,
    ) -> None:
        self._preview, self._output, self._blocks = preview, output, blocks
        self._zone = person_zone or (earlier.person_zone if earlier else None)
        self._steps: list[Calibration] = []
        self._reader: TowerReader | None = None
        self._saved = threading.Event()
        if earlier:
            self._keep([earlier])

    def routes(self) -> list[web.RouteDef]:
        """For `opaque_ros.web.server.Server`. Every post is answered with the new state."""
        return [
            page("/", "calibrate.html"),
            web.get("/picture.jpg", self._picture),
            web.get("/state", self._state),
            web.post("/seek", self._seek),
            web.post("/learn", self._learn),
            web.post("/undo", self._undo),
            web.post("/zone", self._set_zone),
            web.post("/save", self._save),
        ]

    def wait_until_saved(self) -> Calibration:
        """Block until the user has saved, and return what was saved."""
        self._saved.wait()
        return self._result()

    def _result(self) -> Calibration:
        if not self._steps:
            raise InputError("learn a tower first")
        return with_person_zone(self._steps[-1], self._zone)

    def _keep(self, steps: list[Calibration]) -> None:
        self._steps, self._reader = steps, TowerReader(steps[-1]) if steps else None

    async def _picture(self, _: web.Request) -> web.Response:
        return web.Response(body=cv2.imencode(".jpg", self._preview.current())[1].tobytes(), content_type="image/jpeg")

    async def _state(self, _: web.Request) -> web.Response:
        preview = self._preview
        state = {"live": preview.live, "seconds": preview.seconds, "blocks": self._blocks, "zone": self._zone}
        state |= {"output": str(self._output), "steps": len(self._steps), "learnt": [], "warnings": []}
        if self._steps:
            looks = self._steps[-1].blocks.items()
            state["learnt"] = [{"name": name, "rgb": look.colours[0], "height": look.height} for name, look in looks]
            state["warnings"] = warnings_about(self._steps[-1])
        try:
            image = preview.current()
        except InputError as error:
            return web.json_response(state | {"trouble": str(error)})
        state["size"] = image.shape[1::-1]
        if self._reader:
            state["reading"] = vars(self._reader.read(image))
        return web.json_response(state)

    async def _seek(self, request: web.Request) -> web.Response:
        seconds = from_json(_Moment, await request.read(), "the request").seconds
        if not self._preview.seconds:
            raise InputError("only a video has other moments")
        self._preview.seek(min(max(seconds, 0), self._preview.seconds))
        return await self._state(request)

    async def _learn(self, request: web.Request) -> web.Response:
        tower = from_json(_Tower, await request.read(), "the request")
        shown = self._preview.current(), split_names(tower.blocks), tower.box
        self._keep([*self._steps, refine(self._steps[-1], *shown) if self._steps else calibrate(*shown)])
        return await self._state(request)

    async def _undo(self, request: web.Request) -> web.Response:
        self._keep(self._steps[:-1])
        return await self._state(request)

    async def _set_zone(self, request: web.Request) -> web.Response:
        box = from_json(_Zone, await request.read(), "the request").box
        self._zone = with_person_zone(self._steps[-1], box).person_zone if self._steps else box
        return await self._state(request)

    async def _save(self, request: web.Request) -> web.Response:
        save_calibration(self._result(), self._output)
        asyncio.get_running_loop().call_later(_LAST_ANSWER_SECONDS, self._saved.set)
        return await self._state(request)
