# Figure 4 without the grid. A person and a robot steer one arm over a table, and their headings blend.
game: reach
steps: 5
start: [0, 0]
bounds: {x: [-0.5, 0.5], y: [-0.5, 0.5]}
# A move is this long if both agree, and the person has this share of it.
speed: 0.1
share: 0.6
headings: 8
# After the last move, the team earns the greatest value - falloff × distance of any goal.
goals:
  near: {at: [-0.25, -0.1], value: 1, falloff: 4}
  far: {at: [0.3, 0.3], value: 2, falloff: 6}
# Headings are in degrees, anticlockwise from +x. A type that lists none has them all.
types:
  confused: {prior: 0.5, headings: [180, 225, 270]}
  capable: {prior: 0.5}
human: {model: bayesian}
