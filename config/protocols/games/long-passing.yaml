# The built-in passing game on a road long enough for six moves.
game: grid
steps: 3
axes:
  x: {min: 0, max: 12}
  y: {min: -6, max: 6}
start: [0, 0]
human_moves: {forward: [1, 0], right: [1, -1], left: [1, 1]}
robot_moves: {forward: [1, 0], right: [1, -1], left: [1, 1]}
types:
  confused: {prior: 0.5, moves: [forward]}
  capable: {prior: 0.5, moves: [forward, right, left]}
# On each arrival, the first rule that applies.
reward:
  - {min: {x: 3, y: 0}, max: {x: 5, y: 3}, value: -100}  # the car ahead
  - {min: {y: 5}, value: -20}  # off the road
  - {max: {y: -2}, value: -20}
  - {at: {y: 4}, value: 10, per: {x: 1}}  # the passing lane
  - {per: {x: 1}}
human: {model: bayesian}
