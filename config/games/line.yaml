# Figure 3. As the example, but the human pushes no harder than the robot.
game: grid
steps: 9
axes:
  x: {min: 0, max: 2, step: 0.1}
start: [1]
human_moves: {left: [-0.1], stay: [0], right: [0.1]}
robot_moves: {left: [-0.1], right: [0.1]}
types:
  confused: {prior: 0.5, moves: [left]}
  capable: {prior: 0.5, moves: [left, right]}
final_reward:
  - {at: {x: 0}, value: 1}
  - {at: {x: 2}, value: 2}
human: {model: incremental, rate: 0.1}
