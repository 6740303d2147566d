"""The entry points of the installed executables, such as `trial_node`."""

import importlib
import signal
from functools import partial


def _run(role: str) -> int:
    # Importing a node takes seconds. If its launch ends meanwhile, it must exit without a
    # traceback. Once imported, the node installs its own signal handlers.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    exit_code: int = importlib.import_module(f"opaque_ros.nodes.{role}").main()
    return exit_code


arm = partial(_run, "arm")
display = partial(_run, "display")
perception = partial(_run, "perception")
recorder = partial(_run, "recorder")
scoring = partial(_run, "scoring")
simulator = partial(_run, "simulator")
trial = partial(_run, "trial")
