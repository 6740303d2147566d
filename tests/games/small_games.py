"""Tiny Python games whose answers a test can script."""

from dataclasses import dataclass

from opaque_ros.games import ChanceGame, Game, RobotType


class Counter(Game):
    """Counts upwards, unless it is given another `next_state` or `pay`."""

    def __init__(self, next_state=lambda state: state + 1, pay=0, **fields):
        types = (RobotType("slow", 0.5, ("a",)), RobotType("quick", 0.5, ("a", "b")))
        super().__init__(
            **{"steps": 3, "start": 0, "human_actions": ("go",), "robot_types": types, **fields}
        )
        self.next_state, self.pay = next_state, pay

    def move(self, state, human, robot):
        return self.next_state(state)

    def reward(self, state, human, robot):
        return self.pay


@dataclass(frozen=True, kw_only=True)
class Scripted(ChanceGame):
    """Two types with one action each, whose outcomes come from a function."""

    script: object
    steps: int = 2
    start: object = 0
    human_actions: tuple = ("left", "right")
    robot_types: tuple = (RobotType("one", 0.5, ("go",)), RobotType("other", 0.5, ("go",)))

    def outcomes(self, state, human, robot, robot_type):
        return self.script(state, human, robot_type)
