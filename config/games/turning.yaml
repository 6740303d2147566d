# The online study (Section 6.1). Gather speed, or get all the way round the turn.
game: grid
steps: 3
axes:
  angle: {min: -3, max: 3}
  speed: {min: 0, max: 6}
start: [0, 0]
human_moves: {forward: [0, 1], right: [-0.5, 0], left: [0.5, 0]}
robot_moves: {forward: [0, 1], right: [-0.5, 0], left: [0.5, 0]}
types:
  confused: {prior: 0.5, moves: [forward]}
  capable: {prior: 0.5, moves: [forward, right, left]}
# On each arrival, the first rule that applies.
reward:
  - {above: {angle: 2.5}, value: 15}
  - {per: {speed: 1}}
human: {model: bayesian}
