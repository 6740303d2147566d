"""A small black-box policy that is its own artist."""

from opaque_ros.critical import Assessment, Selection, brief_black_box
from opaque_ros.critical.pictures import Sketch


class Thermostat:
    """The further from 20 degrees, the surer it is. It has probabilities but no Q-values."""

    def __init__(self, actions=("heat", "cool")):
        self.actions = actions
        self.drawn = set()

    def assess(self, states):
        probabilities = [[1 - degrees / 40, degrees / 40] for degrees in states]
        features = [[degrees] for degrees in states]
        return Assessment(self.actions, features, probabilities=probabilities)

    def key(self, state):
        return str(state)

    def caption(self, state):
        return f"{state} degrees {self.actions[0]}"

    def draw(self, state, action):
        self.drawn.add(state)
        sketch = Sketch()
        sketch.banner(action or "")
        return sketch.uri()

    def briefing(self, title="Thermostat", states=range(1, 41)):
        selection = Selection(method="entropy", top=0.25, count=2)
        return brief_black_box(
            self, self, states, rollout=[18, 19], title=title, selection=selection
        )
