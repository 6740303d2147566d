"""Finds the states in which a policy's choice matters, and shows people what it does there.

`brief` takes a solved game and `brief_black_box` any other policy. `opaque_ros.critical.sac` and
`opaque_ros.critical.gym` adapt Stable-Baselines3 and Gymnasium, and are imported apart because they
need an extra.
"""

from opaque_ros.critical._black_box import Artist, BlackBox, brief_black_box
from opaque_ros.critical._briefing import Briefing, Exhibit, Option, load_briefing, save_briefing
from opaque_ros.critical._page import briefing_html
from opaque_ros.critical._scores import Assessment, discretise, entropy, soft_policy, value_gap
from opaque_ros.critical._selection import Findings, Method, Selection, find_critical
from opaque_ros.critical._tables import TablePolicy, brief, critical_situations

__all__ = [
    "Artist",
    "Assessment",
    "BlackBox",
    "Briefing",
    "Exhibit",
    "Findings",
    "Method",
    "Option",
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
