from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.study.store import events
from opaque_ros.study.store.event_log import StoredEvent
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import Roster

DROPOUT_SECONDS = 1800
ACTIONS = st.sampled_from(["enrol", "reply", "leave"])


@settings(max_examples=40)
@given(st.lists(st.tuples(ACTIONS, st.integers(0, 9), st.integers(0, 1500))))
def test_the_free_seat_is_the_first_that_nobody_holds(plans, history):
    roster = Roster([StoredEvent(0, "", events.ProtocolAdopted.from_plan(plans["towers"]))])
    now = 0
    for action, index, seconds in history:
        now += seconds
        everyone = list(roster.participants.values())
        held = {
            person.enrolment.seat
            for person in everyone
            if person.status is Status.ACTIVE and now - person.last_seen <= DROPOUT_SECONDS
        }
        seat = roster.free_seat(now)
        assert seat == min(set(range(len(held) + 1)) - held)
        if action == "enrol" or not everyone:
            roster.apply(StoredEvent(now, f"p{len(everyone)}", events.Enrolled(seat, key="key")))
        else:
            event = events.NoteAdded("heard") if action == "reply" else events.DroppedOut("left")
            roster.apply(StoredEvent(now, everyone[index % len(everyone)].id, event))
