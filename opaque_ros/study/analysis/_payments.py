"""Why each participant earns what they do, and the lists that Prolific's bulk approval and bulk bonus take."""

import re

from opaque_ros.study.design.protocol import Pay, Unfinished
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.roster import Roster, status_of

_PAY_RULES = {
    Unfinished.FULL: "unfinished: the whole base, and bonuses so far",
    Unfinished.PRORATED: "unfinished: the base times the share of steps done, and bonuses so far",
    Unfinished.NOTHING: "unfinished: nothing",
}
_PLATFORM_ID = re.compile(r"(?!web-)[A-Za-z0-9][\w.@-]*")
"""Not one that the server made up. Nor one with a comma, which in a list would pay someone else."""


def pay_reason(participant: Participant, pay: Pay) -> str:
    if participant.status is Status.FINISHED:
        return "finished: the base and bonuses"
    if participant.status in (Status.DECLINED, Status.SCREENED_OUT):
        return f"{participant.status.value}: nothing"
    return _PAY_RULES[participant.pay_rule(pay)] if participant.done else "never consented: nothing"


def prolific_lists(roster: Roster, now: float) -> dict[str, str]:
    """Each list's text by its file's name.

    Prolific pays the base on approval, and has no other way than a bonus to pay for part of a study. Whoever is still
    active is in neither list.
    """
    approvals, bonuses = [], []
    for participant in filter(_is_recruited, roster.participants.values()):
        status = status_of(roster, participant, now)
        base, bonus = participant.payment(roster.plan.protocol.pay)
        if status is Status.FINISHED:
            approvals.append(f"{participant.id}\n")
        owed = round({Status.FINISHED: bonus, Status.DROPPED_OUT: base + bonus}.get(status, 0), 2)
        if owed:
            bonuses.append(f"{participant.id},{owed:.2f}\n")
    return {"prolific-approve.txt": "".join(approvals), "prolific-bonus.txt": "".join(bonuses)}


def _is_recruited(participant: Participant) -> bool:
    return bool(participant.enrolment.key and _PLATFORM_ID.fullmatch(participant.id))
