"""What people are shown of a policy, and the JSON file that keeps it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.files import read_text, write_text
from opaque_ros.io.records import from_plain, to_plain

FORMAT = "opaque-briefing"
VERSION = 1
MAX_BYTES = 50_000_000

_IMAGE = re.compile(r"data:image/(png|svg\+xml);base64,[A-Za-z0-9+/]+={0,2}")


@dataclass(frozen=True)
class ActionOption:
    """An action open to the policy in one state.

    Attributes:
        cost: the Q of the action taken less this one's, so negative if this is better. None without
        Q-values.
        probability: how likely the policy is to take it, if the policy says.
    """

    action: str
    cost: float | None = None
    probability: float | None = None


@dataclass(frozen=True)
class BriefedState:
    """One state, and what the policy does in it.

    `key`, `caption` and `picture` tell nothing of the policy.

    Attributes:
        key: equal for the same state under any policy.
        caption: the state in words.
        picture: the state alone, as a base64 `data:` URI of an SVG or PNG image.
        acted: the same with the policy's action drawn.
        options: every action, the one taken among them.
        note: anything more that the costs rest on, such as the move expected of the person.
    """

    key: str
    caption: str
    picture: str
    acted: str
    action: str
    criticality: float
    options: tuple[ActionOption, ...] = ()
    note: str = ""

    def __post_init__(self) -> None:
        for name, image in (("picture", self.picture), ("acted", self.acted)):
            if not (isinstance(image, str) and _IMAGE.fullmatch(image)):
                raise InputError(
                    f"{name} must be a base64 data: URI of a PNG or SVG image, found "
                    f"{str(image)[:60]!r}"
                )


@dataclass(frozen=True)
class Briefing:
    """A policy's critical states, most critical first, and the two baselines: random states and one
    rollout.

    `method` says in words how the critical states were found.
    """

    title: str
    critical: tuple[BriefedState, ...]
    random: tuple[BriefedState, ...]
    rollout: tuple[BriefedState, ...]
    method: str = ""


def save_briefing(briefing: Briefing, path: str | Path) -> None:
    """Write a briefing as JSON, whole or not at all.

    Raises:
        InputError: if the file cannot be written, or would be too large to load.
    """
    text = json.dumps({"format": FORMAT, "version": VERSION, **to_plain(briefing)}, indent=1) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(
            f"{path}: the briefing is larger than {MAX_BYTES:,} bytes; use fewer or smaller "
            "pictures"
        )
    write_text(Path(path), text)


def load_briefing(path: str | Path) -> Briefing:
    """Read what `save_briefing` wrote.

    Nothing in it is executed, and it can name no outside picture.

    Raises:
        InputError: naming the file and the cause.
    """
    try:
        plain = json.loads(read_text(Path(path), MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not a whole briefing in JSON ({error})") from error
    if not isinstance(plain, dict) or plain.pop("format", None) != FORMAT:
        raise InputError(f'{path}: this is not a briefing, which has "format": "{FORMAT}"')
    if (version := plain.pop("version", None)) != VERSION:
        raise InputError(
            f"{path}: the briefing has version {version!r}, and only {VERSION} can be read; make it"
            " again"
        )
    return from_plain(Briefing, plain, path)
