"""A briefing, which is what people are shown of a policy, and its JSON file."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.files import read_text, write_text
from opaque_ros.io.records import from_plain, to_plain

FORMAT = "opaque-briefing"
VERSION = 1
MAX_BYTES = 50_000_000

_IMAGE_URI = re.compile(r"data:image/(png|svg\+xml);base64,[A-Za-z0-9+/]+={0,2}")


@dataclass(frozen=True)
class ActionOption:
    """An action that the policy could take in one state.

    Attributes:
        cost: The Q-value of the action taken minus this one's, so negative if this one is better.
            None if the policy has no Q-values.
        probability: The probability that the policy takes it, or None if the policy gives none.
    """

    action: str
    cost: float | None = None
    probability: float | None = None


@dataclass(frozen=True)
class BriefedState:
    """One state in a briefing, and what the policy does there.

    `key`, `caption` and `picture` reveal nothing about the policy, so a study can show them first.

    Attributes:
        key: Identifies the state, under any policy.
        caption: The state in words.
        picture: The state alone, as a base64 `data:` URI of an SVG or PNG image.
        acted: The same picture with the policy's action drawn on it.
        action: The action taken.
        criticality: The state's score.
        options: Every legal action, including the one taken.
        note: What else the costs assume, such as the move expected of the person.
    """

    key: str
    caption: str
    picture: str = field(repr=False)
    acted: str = field(repr=False)
    action: str
    criticality: float
    options: tuple[ActionOption, ...] = ()
    note: str = ""

    def __post_init__(self) -> None:
        for name, image in (("picture", self.picture), ("acted", self.acted)):
            if not (isinstance(image, str) and _IMAGE_URI.fullmatch(image)):
                raise InputError(
                    f"{name} must be a base64 data: URI of a PNG or SVG image, "
                    f"found {str(image)[:60]!r}"
                )


@dataclass(frozen=True)
class Briefing:
    """A policy's critical states, with two baselines to compare them with.

    Attributes:
        title: The policy's name.
        critical: The critical states to show, most critical first.
        random: Uniformly drawn states.
        rollout: The states of one run, in order.
        method: How the critical states were found, in words.
    """

    title: str
    critical: tuple[BriefedState, ...]
    random: tuple[BriefedState, ...]
    rollout: tuple[BriefedState, ...]
    method: str = ""

    def __repr__(self) -> str:
        heading = (
            f"Briefing {self.title!r}: {len(self.critical)} critical states, "
            f"{len(self.random)} random states and a rollout of {len(self.rollout)}"
        )
        lines = [
            f"  {state.criticality:<9.4g} {state.action}: {state.caption}"
            for state in self.critical
        ]
        return "\n".join([heading, *lines])


def save_briefing(briefing: Briefing, path: str | Path) -> None:
    """Write a briefing as JSON, atomically.

    Raises:
        InputError: If the file cannot be written, or would be over 50 MB.
    """
    text = json.dumps({"format": FORMAT, "version": VERSION, **to_plain(briefing)}, indent=1) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(
            f"{path}: the briefing is larger than {MAX_BYTES:,} bytes; "
            "use fewer or smaller pictures"
        )
    write_text(Path(path), text)


def load_briefing(path: str | Path) -> Briefing:
    """Read a file written by `save_briefing`. It can run no code and link to no outside picture.

    Raises:
        InputError: If the file is unreadable, is not a briefing, or has another version.
    """
    try:
        plain = json.loads(read_text(Path(path), MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not a whole briefing in JSON ({error})") from error
    if not isinstance(plain, dict) or plain.pop("format", None) != FORMAT:
        raise InputError(f'{path}: this is not a briefing, which has "format": "{FORMAT}"')
    version = plain.pop("version", None)
    if version != VERSION:
        raise InputError(
            f"{path}: the briefing has version {version!r}, and only {VERSION} can be read; "
            "make it again"
        )
    return from_plain(Briefing, plain, path)
