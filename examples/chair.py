"""Chair assembly: has the robot learned only to attach legs, or to fit the seat too?"""

from opaque_ros.games import Game, Human, HumanModel, RobotType

NEW_CHAIR = (4, 4)  # the legs and the seat screws still to go in


class Chairs(Game):
    def move(self, state: tuple[int, int], human: str, robot: str) -> tuple[int, int]:
        legs, screws = state if any(state) else NEW_CHAIR
        legs -= (human == "leg") + (robot == "leg")
        # The human puts in one screw a step. The robot does them all, if the human holds the frame.
        screws -= 4 if (human, robot) == ("hold", "seat") else human == "screw"
        return max(legs, 0), max(screws, 0)

    def reward(self, state: tuple[int, int], human: str, robot: str) -> float:
        return 1.0 if self.move(state, human, robot) == (0, 0) else 0.0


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
