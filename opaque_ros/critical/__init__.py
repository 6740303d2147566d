"""Finds the states in which a policy's choice matters, and shows people what it does there.

`brief` takes a solved game and `brief_black_box` any other policy. `opaque_ros.critical.sac` and
`opaque_ros.critical.gym` adapt Stable-Baselines3 and Gymnasium, and are imported apart because they
need an extra.
"""

from opaque_ros.critical.black_box import Artist, BlackBox, brief_black_box
from opaque_ros.critical.briefing import (
    ActionOption,
    BriefedState,
    Briefing,
    load_briefing,
    save_briefing,
)
from opaque_ros.critical.page import briefing_html
from opaque_ros.critical.scores import Assessment, discretise, entropy, soft_policy, value_gap
from opaque_ros.critical.selection import (
    CriticalityMethod,
    CriticalStates,
    Selection,
    find_critical,
)
from opaque_ros.critical.table_policy import TablePolicy, brief, critical_situations

__all__ = [
    "ActionOption",
    "Artist",
    "Assessment",
    "BlackBox",
    "BriefedState",
    "Briefing",
    "CriticalStates",
    "CriticalityMethod",
    "Selection",
    "TablePolicy",
    "brief",
    "brief_black_box",
    "briefing_html",
    "critical_situations",
    "discretise",
    "entropy",
    "find_critical",
    "load_briefing",
    "save_briefing",
    "soft_policy",
    "value_gap",
]
