"""The table of old names, which keeps a released module importable after it has moved or been
split.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED: dict[str, tuple[str, ...]] = {
    # The nodes.
    "nodes.arm_link": ("nodes.hardware.arm_link",),
    "nodes.conversions": ("nodes.shell.conversions",),
    "nodes.goals": ("nodes.hardware.goals",),
    "nodes.health": ("nodes.shell.health",),
    "nodes.launching": ("nodes.starting.launching",),
    "nodes.local": ("nodes.starting.local", "nodes.starting.table"),
    "nodes.markers": ("nodes.shell.markers",),
    "nodes.messages": ("nodes.shell.messages",),
    "nodes.operator": ("nodes.clients.operator",),
    "nodes.planners": ("nodes.hardware.planners",),
    "nodes.preflight": ("nodes.clients.preflight",),
    "nodes.processes": ("nodes.starting.processes",),
    "nodes.remote": ("nodes.clients.remote",),
    "nodes.scripted": ("nodes.clients.scripted",),
    "nodes.visitors": ("nodes.clients.visitors",),
    "nodes.watching": ("nodes.clients.watching",),
    "nodes.simulated_actions": ("nodes.simulated.actions",),
    # The studies.
    "study.agenda": ("study.design.agenda", "study.design.steps"),
    "study.console": ("study.conduct.console",),
    "study.driving": ("study.conduct.driving",),
    "study.events": ("study.storage.events",),
    "study.export": ("study.analysis.export",),
    "study.online": ("study.conduct.online",),
    "study.pages": ("study.conduct.pages",),
    "study.participant": ("study.storage.participant",),
    "study.plan": ("study.design.plan",),
    "study.progress": ("study.conduct.progress",),
    "study.protocol": ("study.design.protocol",),
    "study.questions": ("study.design.questions",),
    "study.rehearsal": ("study.conduct.rehearsal",),
    "study.roster": ("study.storage.roster",),
    "study.running": ("study.conduct.study",),
    "study.schedule": ("study.design.schedule",),
    "study.session": ("study.conduct.session",),
    "study.store": ("study.storage.store",),
    # Perception and the solver.
}
"""Each old module below `opaque_ros`, with the modules that now hold its names.

The first that has a name gives it.
"""

_PREFIX = f"{__package__}."


class _OldNames(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        moved = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in MOVED
        return ModuleSpec(name, self) if moved else None

    def exec_module(self, module: ModuleType) -> None:
        for home in MOVED[module.__name__.removeprefix(_PREFIX)]:
            for name, value in vars(importlib.import_module(_PREFIX + home)).items():
                vars(module).setdefault(name, value)


def keep_old_names() -> None:
    """Let `import` find the old modules. Nothing is imported until one is asked for."""
    sys.meta_path.append(_OldNames())
