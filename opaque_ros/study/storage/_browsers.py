"""Which browsers may act for which online participants."""

import base64
import hashlib
import re
from collections import defaultdict

from opaque_ros.study.storage.participant import Participant

_CODE_LENGTH = 12
"""Letters of base 32, which make 60 bits: too many to guess."""
_GROUP = 4
_LOOKALIKES = str.maketrans("018", "OIB")


class Browsers:
    """A browser is known by its key, which is a hash of its cookie."""

    def __init__(self) -> None:
        self._users: dict[str, list[Participant]] = defaultdict(list)
        self._by_code: dict[str, Participant] = {}

    def admit(self, key: str, participant: Participant) -> None:
        self._users[key].append(participant)
        self._by_code[_letters(participant)] = participant

    def users(self, key: str) -> list[Participant]:
        """Everyone that this browser was admitted for, the latest last."""
        return self._users.get(key, [])

    def holder(self, code: str) -> Participant | None:
        """Whose resume code this is, however it was spaced and capitalised."""
        return self._by_code.get(re.sub(r"[\W_]", "", code).upper().translate(_LOOKALIKES))


def resume_code(participant: Participant) -> str:
    """The secret with which they go on in another browser. It comes from their first key, so nothing more is stored."""
    letters = _letters(participant)
    return "-".join(letters[start : start + _GROUP] for start in range(0, _CODE_LENGTH, _GROUP))


def _letters(participant: Participant) -> str:
    digest = hashlib.sha256(f"resume/{participant.id}/{participant.enrolment.key}".encode()).digest()
    return base64.b32encode(digest[:10]).decode()[:_CODE_LENGTH]
