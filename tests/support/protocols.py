"""Writes small custom protocols."""

import yaml

from opaque_ros.io.resources import shipped_path
from opaque_ros.study.design.loading import load_plan

TEXTS = {"consent": "Take part?", "instructions": "Stack blocks.", "debrief": "That was all."}
BAYESIAN_TOWER = str(shipped_path("config", "protocols", "games", "bayesian-tower.yaml"))
TOO_LONG_TO_HIDE = {"tasks": {"tower": {"game": BAYESIAN_TOWER, "steps": 6}}}
HINT = {"hint": {"between": True, "texts": {"told": "Watch it.", "untold": "Have fun."}}}
HINTED = {"factors": HINT, "texts": {"instructions": "{hint}"}}
PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><rect width="40"'
    ' height="30"/></svg>'
)


def write_protocol(folder, **keys):
    """The shortest protocol there is, with `keys` added. The picture `arm.svg` lies beside it."""
    texts = TEXTS | keys.pop("texts", {})
    protocol = {
        "version": 1,
        "title": "Mine",
        "seed": 3,
        "tasks": {"tower": {"game": "tower"}},
        "texts": texts,
    }
    (folder / "arm.svg").write_text(PICTURE)
    (folder / "mine.yaml").write_text(
        yaml.dump(protocol | keys, Dumper=_Unaliased, sort_keys=False)
    )
    return str(folder / "mine.yaml")


def custom_plan(folder, **keys):
    return load_plan(write_protocol(folder, **keys))


def form(when, **question):
    return {"when": when, "questions": [{"id": when, "text": "Well?", **question}]}


class _Unaliased(yaml.SafeDumper):
    def ignore_aliases(self, _):
        return True
