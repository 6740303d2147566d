"""Models of people, and data about them, that tests in several folders share."""

from opaque_ros.people.built_in import Copier

PUBLISHED_COPIER = Copier(
    opening={"red": 50 / 104, "green": 8 / 104, "blue": 11 / 104, "yellow": 35 / 104},
    after_match=134 / 136,
    after_miss=59 / 72,
)
"""The unsmoothed frequencies in the published towers."""

SMALL_PILOT_CSV = """\
participant,tower,robot_type,human_blocks,robot_blocks
a,1,confused,red red red,red red red
a,2,capable,red yellow yellow,yellow yellow yellow
b,1,confused,blue red red,red red red
b,2,capable,yellow yellow blue,yellow yellow yellow
"""

STUBBORN_MODEL_SOURCE = """\
from dataclasses import dataclass
from opaque_ros.people import Chance, People

@dataclass(frozen=True)
class Stubborn(People):
    stays: Chance

    def remember(self, memory, move):
        return move.human

    def chances(self, memory, choice):
        other = (1 - self.stays) / (len(choice.actions) - 1)
        return [self.stays if action == memory else other for action in choice.actions]
"""

STUBBORN_PILOT_CSV = "participant,human_blocks,robot_blocks\n" + "".join(
    f"{participant},{block} {block} {block},red red red\n"
    for participant in "abc"
    for block in ("green", "blue", "yellow")
)
"""Participants who never change their block."""
