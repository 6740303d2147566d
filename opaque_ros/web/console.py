"""The routes of the operator's console."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from aiohttp import web

from opaque_ros.critical import brief, briefing_html
from opaque_ros.errors import choose
from opaque_ros.io.records import from_json, to_plain
from opaque_ros.solver import PolicyTable
from opaque_ros.study.session.console import ConsoleAction, ConsoleCommand
from opaque_ros.web.server import page_route
from opaque_ros.web.tokens import require_token

# A briefing is shown in a sandboxed frame, which inherits this page's policy and styles itself
# inline.
_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


class ConsoleBackend(Protocol):
    """What the console operates.

    Its methods are called one at a time, but a stop is carried out beside them.
    """

    picture: bytes
    tables: dict[str, PolicyTable]

    def state(self, reveal: bool) -> object:
        """A dataclass of all that the console shows."""

    def carry_out(self, command: ConsoleCommand) -> None:
        """Raises `OpaqueError` with the reason when it cannot."""


def console_routes(bench: ConsoleBackend, token: str) -> list[web.RouteDef]:
    # Calls that may wait for the store queue here, which leaves the server free to hear a stop.
    worker = ThreadPoolExecutor(1)

    async def state(request: web.Request) -> web.Response:
        shown = await asyncio.wrap_future(worker.submit(bench.state, "reveal" in request.query))
        return web.json_response(to_plain(shown))

    async def camera(_: web.Request) -> web.Response:
        return web.Response(
            body=bench.picture, content_type="image/jpeg", status=200 if bench.picture else 204
        )

    async def command(request: web.Request) -> web.Response:
        requested = from_json(ConsoleCommand, await request.read(), "the request")
        queue = None if requested.action is ConsoleAction.STOP else worker
        await asyncio.shield(
            asyncio.get_running_loop().run_in_executor(queue, bench.carry_out, requested)
        )
        return web.Response(status=204)

    async def briefing(request: web.Request) -> web.Response:
        table = bench.tables[choose(request.query.get("algorithm", ""), bench.tables, "algorithm")]
        return web.json_response(await asyncio.wrap_future(worker.submit(_briefings, table)))

    private = [
        web.get("/state", state),
        web.get("/camera.jpg", camera),
        web.get("/briefing", briefing),
        web.post("/command", command),
    ]
    return [
        page_route("/", "operator/console/console.html", _POLICY),
        *require_token(token, private),
    ]


def _briefings(table: PolicyTable) -> dict[str, list[str]]:
    briefings = {name: brief(table, name) for name in table.game.types}
    states = [
        f"{name}: {state.caption}"
        for name, briefing in briefings.items()
        for state in briefing.critical
    ]
    return {"pages": [briefing_html(briefing) for briefing in briefings.values()], "states": states}
