# After Dragan, Lee and Srinivasa. The robot's type is its goal, and the person gains by guessing it early.
game: reach
steps: 10
start: [0, -0.4]
bounds: {x: [-0.5, 0.5], y: [-0.5, 0.5]}
speed: 0.1
share: 0.4
headings: 8
goals:
  left: {at: [-0.25, 0.4], value: 10, falloff: 20}
  right: {at: [0.25, 0.4], value: 10, falloff: 20}
# Only the `likelihood` human reads the likelihoods, which are for the headings from 0° to 315°.
types:
  left: {prior: 0.5, goal: left, likelihood: [0.05, 0.05, 0.125, 0.2, 0.2, 0.2, 0.125, 0.05]}
  right: {prior: 0.5, goal: right, likelihood: [0.2, 0.2, 0.125, 0.05, 0.05, 0.05, 0.125, 0.2]}
# Each move earns up to `reward`, for how surely the arm's position points to the true goal.
guess: {reward: 1, sharpness: 8}
human: {model: bayesian}
# The solver refines its answer until its error is this small. A game earns up to 20.
tolerance: 0.4
