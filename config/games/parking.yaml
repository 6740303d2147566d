# The online study (Section 6.1). Park straight ahead, or in the better space to the side.
game: grid
steps: 3
axes:
  x: {min: 0, max: 6}
  y: {min: -1.2, max: 1.2}
start: [0, 0]
human_moves: {forward: [1, 0], right: [0, -0.2], left: [0, 0.2]}
robot_moves: {forward: [1, 0], right: [0, -0.2], left: [0, 0.2]}
types:
  confused: {prior: 0.5, moves: [forward]}
  capable: {prior: 0.5, moves: [forward, right, left]}
# On each arrival, the first rule that applies.
reward:
  - {above: {y: 1}, value: 1.5}
  - {above: {x: 5}, value: 1}
human: {model: bayesian}
