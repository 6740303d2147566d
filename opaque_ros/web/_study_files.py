"""What a study's pages load beside themselves: its pictures, and its words."""

import base64
import json

from aiohttp import web

from opaque_ros._records import to_plain
from opaque_ros.study.conduct._dressing import dress_of, picture_key
from opaque_ros.study.design.plan import Plan

_PICTURE_HEADERS = {
    # A picture's address is a hash of it, and an SVG file can hold a script.
    "Cache-Control": "private, max-age=86400, immutable",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
}


def study_files(plan: Plan) -> list[web.RouteDef]:
    """The words come before any page does, so that even a refusal to open the study is in its language."""
    pictures = {picture_key(address): _decoded(address) for address in plan.pictures.values()}
    dress = f"export default {json.dumps(to_plain(dress_of(plan, (), (), at_bench=False)))};"

    async def picture(request: web.Request) -> web.Response:
        if request.match_info["key"] not in pictures:
            raise web.HTTPNotFound
        media, content = pictures[request.match_info["key"]]
        return web.Response(body=content, content_type=media, headers=_PICTURE_HEADERS)

    async def words(_: web.Request) -> web.Response:
        return web.Response(text=dress, content_type="text/javascript")

    return [web.get("/pictures/{key}", picture), web.get("/dress.js", words)]


def _decoded(address: str) -> tuple[str, bytes]:
    media, _, content = address.removeprefix("data:").partition(";base64,")
    return media, base64.b64decode(content)
