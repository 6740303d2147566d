"""The pay, consent text and names under which someone enrols, which they keep from then on."""

from dataclasses import dataclass, field
from datetime import datetime, timezone

from opaque_ros.study.protocol.schema import Pay, Protocol
from opaque_ros.text import counted


@dataclass(frozen=True)
class Terms:
    pay: Pay = field(default_factory=Pay)
    consent: str = ""
    names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, protocol: Protocol) -> "Terms":
        return cls(protocol.pay, protocol.texts.consent, protocol.names)


@dataclass(frozen=True)
class TermsChange:
    """A change of terms at `time`, in Unix seconds, after this many `enrolments`."""

    time: float
    enrolments: int
    before: Terms
    after: Terms

    def sentences(self) -> list[str]:
        """A sentence for the report on each thing that changed."""
        day = datetime.fromtimestamp(self.time, timezone.utc)
        when = f"on {day:%Y-%m-%d}, after {counted(self.enrolments, 'enrolment')}"
        sentences = []
        if self.before.pay != self.after.pay:
            sentences.append(f"The pay changed {when}{self._pay_detail()}.")
        if self.before.consent != self.after.consent:
            sentences.append(f"The consent text changed {when}.")
        if self.before.names != self.after.names:
            sentences.append(f"The names shown to participants changed {when}.")
        return sentences

    def _pay_detail(self) -> str:
        old, new = self.before.pay, self.after.pay
        if new.has_amounts and not old.has_amounts:
            return "; none had been stated, so it holds for those too"
        if old.unfinished is new.unfinished:
            return ""
        rules = [pay.unfinished.value if pay.unfinished else "the default" for pay in (old, new)]
        return f": for whoever enrolled later and did not finish, from {rules[0]} to {rules[1]}"
