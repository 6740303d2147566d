"""The scoring node: turns confirmed rounds into points.

It keeps no state, so no round can count twice.
"""

import sys

from std_msgs.msg import Float64

from opaque_ros.nodes.common.messages import SCORE, TRIAL_STATE, Score
from opaque_ros.nodes.common.node import LATCHED, RigNode, run_node
from opaque_ros.trial.public import PublicState
from opaque_ros.trial.score import gains


class ScoringNode(RigNode):
    def __init__(self) -> None:
        super().__init__("scoring")
        self._latest: Score | None = None
        self._publish = self.publisher(SCORE)
        self._reward = self.create_publisher(Float64, "reward", LATCHED)
        self.subscribe(TRIAL_STATE, self._score)

    def _score(self, trial: PublicState) -> None:
        points = gains(trial.rounds, trial.blocks, trial.rewards) if trial.rewards else ()
        score = Score(trial.tower, points, float(sum(points)))
        if score != self._latest:
            self._latest = score
            self._publish(score)
            self._reward.publish(Float64(data=score.total))


def main() -> int:
    return run_node(ScoringNode)


if __name__ == "__main__":
    sys.exit(main())
