# The empty road of every online study's practice drive. The protocol's `practice` gives its length
# and the robot's moves.
game: grid
steps: 3
axes:
  x: {min: 0, max: 8}
  y: {min: -4, max: 4}
start: [0, 0]
human_moves: {forward: [1, 0], right: [1, -1], left: [1, 1]}
robot_moves: {forward: [1, 0], right: [1, -1], left: [1, 1]}
types:
  confused: {prior: 0.5, moves: [forward]}
  capable: {prior: 0.5, moves: [forward, right, left]}
# On each arrival, the first rule that applies.
reward:
  - {at: {y: 1}, value: 5}  # the lane to aim for
  - {min: {y: 3}, value: -5}  # off the road
  - {max: {y: -3}, value: -5}
human: {model: bayesian}
