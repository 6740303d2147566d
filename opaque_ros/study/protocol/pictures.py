"""Load the picture files that a protocol names, so that they can be stored with the study."""

import base64
from collections.abc import Iterator
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.io.files import read_bytes
from opaque_ros.study.protocol.markup import parse_markdown, walk
from opaque_ros.study.protocol.schema import Protocol, at_key

_MAX_BYTES = 2_000_000
_MAX_TOTAL_BYTES = 20_000_000
_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


def load_pictures(protocol: Protocol, folder: Path) -> dict[str, str]:
    """Each picture as a data: URL, by the name that the protocol gives it.

    Raises:
        InputError: Naming the key, for a picture that is missing, too large or of another format.
    """
    pictures: dict[str, str] = {}
    total_bytes = 0
    for key, name in _picture_names(protocol):
        if name in pictures or name.startswith("data:"):
            continue
        with at_key(key):
            if "://" in name:
                raise InputError(
                    f"pages load nothing from other sites; save {name} beside the protocol"
                )
            suffix = choose(Path(name).suffix, _MEDIA_TYPES, f"ending of the picture {name},")
            content = read_bytes(folder / name, _MAX_BYTES)
            total_bytes += len(content)
            if total_bytes > _MAX_TOTAL_BYTES:
                raise InputError(
                    f"the pictures are larger than the limit of {_MAX_TOTAL_BYTES:,} bytes in all"
                )
        pictures[name] = f"data:{_MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"
    return pictures


def _picture_names(protocol: Protocol) -> Iterator[tuple[str, str]]:
    """The pictures of questions and those in Markdown, each with the path of its key."""
    for key, question in protocol.questions():
        if question.picture:
            yield f"{key}.picture", question.picture
    for key, text in protocol.participant_texts():
        if "![" in text:
            for span in walk(parse_markdown(text)):
                if span.tag == "img":
                    yield key, span.address
