"""Who a request is from, going by its link and its browser."""

import functools
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.study.protocol.schema import Recruiting
from opaque_ros.study.session.decisions import MAX_ID, check_id
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster

_PLACEHOLDER = re.compile(
    r"""
    .*[{}].*                    # Prolific's {{%ID%}}, Qualtrics' ${e://Field/ID}, LimeSurvey's {TOKEN}
    | .*%\w+%.*                 # SONA's %SURVEY_CODE%
    | \[.*\] | <[\w .%=-]+> | \$\w+ | ([@#])\w+\1 | __\w+__
    | undefined | null | none | nan | ASSIGNMENT_ID_NOT_AVAILABLE
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Visitor:
    """`key` is a hash of their cookie. Where their link has no id, `id` is made from the key."""

    id: str
    key: str
    recruitment: dict[str, str]

    @functools.cached_property
    def anonymous(self) -> bool:
        return self.id == _made_up_id(self.key)


def identify(roster: Roster, recruiting: Recruiting, key: str, link: Mapping[str, str]) -> Visitor:
    """Raises `InputError` for an id that is malformed, or that the recruiting site has failed to
    fill in.
    """
    given = {parameter.casefold(): value.strip() for parameter, value in link.items()}
    name = given.get(recruiting.id_parameter.casefold()) or _made_up_id(key)
    kept = {
        each: given[each.casefold()][:MAX_ID]
        for each in recruiting.kept_parameters
        if each.casefold() in given
    }
    # Someone who was once let in under such an id may still finish.
    known = any(user.id == name for user in roster.browsers.users(key))
    if not known and (
        _PLACEHOLDER.fullmatch(name) or name.casefold() == recruiting.id_parameter.casefold()
    ):
        raise InputError(roster.plan.protocol.wording.say("placeholder", id=name[:MAX_ID]))
    try:
        return Visitor(check_id(name), key, kept)
    except InputError:
        raise InputError(roster.plan.protocol.wording.say("bad_id", limit=MAX_ID)) from None


def participant_of(roster: Roster, recruiting: Recruiting, visitor: Visitor) -> Participant | None:
    """Whom the visitor may act for.

    An id alone gives nobody: the browser must have been admitted for it.
    """
    users = roster.browsers.users(visitor.key)
    if not visitor.anonymous:
        named = roster.find(visitor.id)
        return named if any(user is named for user in users) else None
    if not users or (recruiting.shared_browser and not needs_no_link(users[-1], visitor)):
        return None
    return users[-1]


def needs_no_link(participant: Participant, visitor: Visitor) -> bool:
    """Whether they came to this browser by the bare address or by their resume code, and not by a
    link with an id.
    """
    return participant.id == visitor.id or participant.enrolment.key != visitor.key


def _made_up_id(key: str) -> str:
    return f"web-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
