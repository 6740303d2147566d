"""The scoring node: turns confirmed rounds into points.

It scores the whole game afresh on every change, so no round can count twice.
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
        self._published: Score | None = None
        self._publish_score = self.publisher(SCORE)
        self._reward = self.create_publisher(Float64, "reward", LATCHED)
        self.subscribe(TRIAL_STATE, self._on_trial_state)

    def _on_trial_state(self, trial: PublicState) -> None:
        points = gains(trial.rounds, trial.blocks, trial.rewards) if trial.rewards else ()
        if trial.plane:  # Its rules may be any user's, which only the policy table holds.
            points = trial.plane.gains
        score = Score(trial.game_number, points, float(sum(points)))
        if score != self._published:
            self._published = score
            self._publish_score(score)
            self._reward.publish(Float64(data=score.total))


def main() -> int:
    return run_node(ScoringNode)


if __name__ == "__main__":
    sys.exit(main())
