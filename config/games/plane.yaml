# Figure 4. The team steers an arm over a table, to one of three goals.
game: grid
steps: 9
axes:
  x: {min: 0, max: 1, step: 0.1}
  y: {min: 0, max: 1, step: 0.1}
start: [0.5, 0.5]
human_moves: {left: [-0.1, 0], down: [0, -0.1], right: [0.1, 0], up: [0, 0.1]}
robot_moves: {left: [-0.1, 0], down: [0, -0.1], right: [0.1, 0], up: [0, 0.1]}
types:
  confused: {prior: 0.5, moves: [left, down]}
  capable: {prior: 0.5, moves: [left, down, right, up]}
final_reward:
  - {at: {x: 0, y: 0}, value: 1}
  - {at: {x: 1, y: 0}, value: 2}
  - {at: {x: 1, y: 1}, value: 3}
human: {model: incremental, rate: 0.1}
