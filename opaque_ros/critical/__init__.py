"""Critical states: where a policy's choice matters most, and a briefing that shows them to people.

`brief` takes a solved game, and `brief_black_box` any other policy. `scores` and `selection` hold
the method, `briefing` and `page` its result, and `pictures` draws states. The adapters `gym` and
`sac`, for Gymnasium and Stable-Baselines3, are imported separately. So is `mixture`, which trains
the paper's kind of policy.
"""

from opaque_ros.critical.black_box import brief_black_box
from opaque_ros.critical.briefing import Briefing, load_briefing, save_briefing
from opaque_ros.critical.page import briefing_html
from opaque_ros.critical.scores import Assessment, discretise
from opaque_ros.critical.selection import Selection, find_critical
from opaque_ros.critical.table_policy import brief, critical_situations

__all__ = [
    "Assessment",
    "Briefing",
    "Selection",
    "brief",
    "brief_black_box",
    "briefing_html",
    "critical_situations",
    "discretise",
    "find_critical",
    "load_briefing",
    "save_briefing",
]
