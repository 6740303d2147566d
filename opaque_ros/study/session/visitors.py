"""Work out who an online request is from, by its link and its browser."""

import functools
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.study.session.decisions import MAX_ID_LENGTH, checked_id
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster

_GENERATED_ID_LENGTH = 12
_UNFILLED_PLACEHOLDER = re.compile(
    r"""
    .*[{}].*       # Prolific's {{%ID%}}, Qualtrics' ${e://Field/ID}, LimeSurvey's {TOKEN}
    | .*%\w+%.*    # SONA's %SURVEY_CODE%
    | \[.*\] | <[\w .%=-]+> | \$\w+ | ([@#])\w+\1 | __\w+__
    | undefined | null | none | nan | ASSIGNMENT_ID_NOT_AVAILABLE
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Visitor:
    """A browser that has opened a link to the study, whether or not anyone has enrolled in it.

    Attributes:
        id: The id in the link or, if it has none, one that is generated from the key.
        key: A hash of the browser's cookie.
        recruitment: The link's other parameters that the protocol keeps.
    """

    id: str
    key: str
    recruitment: dict[str, str]

    @functools.cached_property
    def anonymous(self) -> bool:
        """Whether the link had no id."""
        return self.id == _generated_id(self.key)


def identify(roster: Roster, key: str, link: Mapping[str, str]) -> Visitor:
    """The visitor with this browser key and these query parameters.

    Raises:
        InputError: For an id that is malformed, or that the recruiting site did not fill in.
    """
    protocol = roster.plan.protocol
    id_parameter = protocol.recruiting.id_parameter.casefold()
    parameters = {name.casefold(): value.strip() for name, value in link.items()}
    visitor_id = parameters.get(id_parameter) or _generated_id(key)
    kept = {
        name: parameters[name.casefold()][:MAX_ID_LENGTH]
        for name in protocol.recruiting.kept_parameters
        if name.casefold() in parameters
    }
    is_unfilled = (
        _UNFILLED_PLACEHOLDER.fullmatch(visitor_id) or visitor_id.casefold() == id_parameter
    )
    # Someone who was once admitted under such an id may still finish.
    if is_unfilled and not any(user.id == visitor_id for user in roster.browsers.users(key)):
        raise InputError(protocol.wording.say("placeholder", id=visitor_id[:MAX_ID_LENGTH]))
    try:
        return Visitor(checked_id(visitor_id), key, kept)
    except InputError:
        raise InputError(protocol.wording.say("bad_id", limit=MAX_ID_LENGTH)) from None


def participant_of(roster: Roster, visitor: Visitor) -> Participant | None:
    """Whom the visitor may act as. An id is not enough: the browser must have been admitted."""
    users = roster.browsers.users(visitor.key)
    if not visitor.anonymous:
        named = roster.find(visitor.id)
        return named if any(user is named for user in users) else None
    if not users:
        return None
    is_shared = roster.plan.protocol.recruiting.shared_browser
    return users[-1] if not is_shared or came_without_id(users[-1], visitor) else None


def came_without_id(participant: Participant, visitor: Visitor) -> bool:
    """Whether they first came to this browser by the bare address or by their resume code."""
    return participant.id == visitor.id or participant.enrolment.key != visitor.key


def _generated_id(key: str) -> str:
    return f"web-{hashlib.sha256(key.encode()).hexdigest()[:_GENERATED_ID_LENGTH]}"
