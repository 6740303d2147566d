"""The routes of the operator's console."""

from typing import Protocol

from aiohttp import web

from opaque_ros._records import from_json, to_plain
from opaque_ros.critical import brief, briefing_html
from opaque_ros.errors import choose
from opaque_ros.solver import PolicyTable
from opaque_ros.study.conduct.console import Command
from opaque_ros.web.server import page
from opaque_ros.web.tokens import guarded

# A briefing is shown in a sandboxed frame, which inherits this page's policy and styles itself inline.
_POLICY = "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


class Bench(Protocol):
    """What the console operates. Its methods are called on the server's thread."""

    picture: bytes
    tables: dict[str, PolicyTable]

    def state(self, reveal: bool) -> object:
        """A dataclass of all that the console shows."""

    def carry_out(self, command: Command) -> None:
        """Raises `OpaqueError` with the reason when it cannot."""


def console_routes(bench: Bench, token: str) -> list[web.RouteDef]:
    async def state(request: web.Request) -> web.Response:
        return web.json_response(to_plain(bench.state("reveal" in request.query)))

    async def camera(_: web.Request) -> web.Response:
        return web.Response(body=bench.picture, content_type="image/jpeg", status=200 if bench.picture else 204)

    async def command(request: web.Request) -> web.Response:
        bench.carry_out(from_json(Command, await request.read(), "the request"))
        return web.Response(status=204)

    async def briefing(request: web.Request) -> web.Response:
        table = bench.tables[choose(request.query.get("algorithm", ""), bench.tables, "algorithm")]
        briefings = {name: brief(table, name) for name in table.game.types}
        states = [f"{name}: {each.caption}" for name, told in briefings.items() for each in told.critical]
        return web.json_response({"pages": [briefing_html(told) for told in briefings.values()], "states": states})

    private = [
        web.get("/state", state),
        web.get("/camera.jpg", camera),
        web.get("/briefing", briefing),
        web.post("/command", command),
    ]
    return [page("/", "console.html", _POLICY), *guarded(token, private)]
