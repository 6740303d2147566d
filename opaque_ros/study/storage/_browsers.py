"""Which browsers may act for which online participants."""

import base64
import functools
import hashlib
import re
from collections import defaultdict

from opaque_ros.study.storage.participant import Participant

_CODE_LENGTH = 12
"""Letters of base 32, which make 60 bits: too many to guess."""
_GROUP = 4
_CODES_REMEMBERED = 4096
_LOOKALIKES = str.maketrans("018", "OIB")


class Browsers:
    """A browser is known by its key, which is a hash of its cookie."""

    def __init__(self) -> None:
        self._users: dict[str, list[Participant]] = defaultdict(list)
        self._by_code: dict[str, Participant] = {}

    def admit(self, key: str, participant: Participant) -> None:
        self._users[key].append(participant)
        self._by_code[_bare(resume_code(participant))] = participant

    def users(self, key: str) -> list[Participant]:
        """Everyone that this browser was admitted for, the latest last."""
        return self._users.get(key, [])

    def holder(self, code: str) -> Participant | None:
        """Whose resume code this is, however it was spaced and capitalised."""
        return self._by_code.get(_bare(code))


def resume_code(participant: Participant) -> str:
    """The secret with which they go on in another browser.

    It comes from their first key, so nothing more is stored.
    """
    return _code(participant.id, participant.enrolment.key)


@functools.lru_cache(maxsize=_CODES_REMEMBERED)
def _code(name: str, key: str) -> str:
    letters = base64.b32encode(hashlib.sha256(f"resume/{name}/{key}".encode()).digest()).decode()
    return "-".join(letters[start : start + _GROUP] for start in range(0, _CODE_LENGTH, _GROUP))


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code).upper().translate(_LOOKALIKES)
