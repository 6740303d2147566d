"""A game written in Python: has the robot learned only to attach legs, or to fit the seat too?

    opaque solve examples/chair.py

A person and a robot assemble chairs, and earn 1 for each that they finish.
"""

from opaque_ros.games import Game, Human, HumanModel, RobotType, Sketch

# A state is the number of legs, and the number of seat screws, that are still to go in.
NEW_CHAIR = (4, 4)
FINISHED = (0, 0)


class Chairs(Game):
    def move(self, state: tuple[int, int], human: str, robot: str) -> tuple[int, int]:
        legs, screws = NEW_CHAIR if state == FINISHED else state
        legs -= [human, robot].count("leg")
        if human == "screw":
            screws -= 1
        elif human == "hold" and robot == "seat":
            screws = 0  # The robot drives all the screws, if the person holds the frame.
        return max(legs, 0), max(screws, 0)

    def reward(self, state: tuple[int, int], human: str, robot: str) -> float:
        return 1.0 if self.move(state, human, robot) == FINISHED else 0.0

    def state_in_words(self, state: tuple[int, int]) -> str:
        return f"Legs to attach: {state[0]}. Screws to drive: {state[1]}."

    def draw(self, sketch: Sketch, state: tuple[int, int]) -> None:
        """A chair from the front, on which the parts that are still to go in are white."""
        legs, screws = state
        sketch.box(100, 20, 120, 80, "peru", rx=10)
        sketch.box(80, 104, 160, 26, "peru", rx=4)
        for index, x in enumerate((88, 124, 184, 220)):
            sketch.box(x, 132, 12, 88, "white" if index < legs else "peru", stroke="gray")
            sketch.circle(x + 6, 117, 6, "white" if index < screws else "black")


def make_game() -> Game:
    return Chairs(
        steps=4,
        start=NEW_CHAIR,
        human_actions=("leg", "screw", "hold"),
        robot_types=(
            RobotType("legs-only", prior=0.7, actions=("leg",)),
            RobotType("whole-chair", prior=0.3, actions=("leg", "seat")),
        ),
        human=Human(HumanModel.BAYESIAN),
    )
