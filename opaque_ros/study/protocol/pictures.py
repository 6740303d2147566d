"""The picture files that a protocol names.

They are read at the start, and stored with the study.
"""

import base64
from collections.abc import Iterator
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.io.files import read_bytes
from opaque_ros.study.protocol.markup import parse_markdown, walk
from opaque_ros.study.protocol.schema import Protocol, at_key

_MAX_BYTES = 2_000_000
_MAX_TOTAL_BYTES = 20_000_000
_MEDIA = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".gif": "gif",
    ".webp": "webp",
    ".svg": "svg+xml",
}


def load_pictures(protocol: Protocol, folder: Path) -> dict[str, str]:
    """Each as a data: address, by its name.

    Raises `InputError`, naming the key, for one that cannot be shown.
    """
    pictures: dict[str, str] = {}
    total = 0
    for key, name in _named(protocol):
        if name in pictures or name.startswith("data:"):
            continue
        with at_key(key):
            if "://" in name:
                raise InputError(
                    f"pages load nothing from other sites; save {name} beside the protocol"
                )
            media = _MEDIA[choose(Path(name).suffix, _MEDIA, f"ending of the picture {name},")]
            content = read_bytes(folder / name, _MAX_BYTES)
            if (total := total + len(content)) > _MAX_TOTAL_BYTES:
                raise InputError(
                    f"the pictures are larger than the limit of {_MAX_TOTAL_BYTES:,} bytes in all"
                )
        pictures[name] = f"data:image/{media};base64,{base64.b64encode(content).decode()}"
    return pictures


def _named(protocol: Protocol) -> Iterator[tuple[str, str]]:
    for key, question in protocol.questions():
        if question.picture:
            yield f"{key}.picture", question.picture
    for key, text in protocol.prose():
        if "![" in text:
            yield from (
                (key, span.address) for span in walk(parse_markdown(text)) if span.tag == "img"
            )
