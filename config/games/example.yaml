# Section 4.3 and Figure 2. The team reaches for a near block or a better, far one.
game: grid
steps: 4
axes:
  x: {min: 0, max: 2, step: 0.1}
start: [0.6]
human_moves: {left: [-0.2], stay: [0], right: [0.2]}
robot_moves: {left: [-0.1], right: [0.1]}
types:
  confused: {prior: 0.8, moves: [left]}
  capable: {prior: 0.2, moves: [left, right]}
final_reward:
  - {at: {x: 0}, value: 1}
  - {at: {x: 2}, value: 2}
human: {model: incremental, rate: 0.1}
