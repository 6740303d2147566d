"""What a protocol promises a participant.

It may change during a study, and each person keeps what they met.
"""

from dataclasses import dataclass, field
from datetime import datetime, timezone

from opaque_ros.study.protocol.schema import Pay, Protocol

_IN_WORDS = {"pay": "pay", "consent": "consent text", "names": "names shown to participants"}


@dataclass(frozen=True)
class Terms:
    pay: Pay = field(default_factory=Pay)
    consent: str = ""
    names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, protocol: Protocol) -> "Terms":
        return cls(protocol.pay, protocol.texts.consent, protocol.names)


@dataclass(frozen=True)
class TermsChanged:
    """At `time`, in Unix seconds, after so many `enrolments`."""

    time: float
    enrolments: int
    before: Terms
    after: Terms

    def sentences(self) -> list[str]:
        """One for each thing that changed, for the report."""
        day = f"{datetime.fromtimestamp(self.time, timezone.utc):%Y-%m-%d}"
        when = f"on {day}, after {self.enrolments} enrolment{'' if self.enrolments == 1 else 's'}"
        return [
            f"The {_IN_WORDS[key]} changed {when}{self._detail(key)}."
            for key in _IN_WORDS
            if getattr(self.before, key) != getattr(self.after, key)
        ]

    def _detail(self, key: str) -> str:
        if key != "pay":
            return ""
        old, new = self.before.pay, self.after.pay
        if new.has_amounts and not old.has_amounts:
            return "; none had been stated, so it holds for those too"
        if old.unfinished is new.unfinished:
            return ""
        rules = [pay.unfinished.value if pay.unfinished else "the default" for pay in (old, new)]
        return f": for whoever enrolled later and did not finish, from {rules[0]} to {rules[1]}"
