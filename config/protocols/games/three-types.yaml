# The tower with three types of robot, equally likely. A miss costs enough that the optimal robot
# hides its type.
game: tower
steps: 3
blocks:
  - {name: red, size: small}
  - {name: green, size: small}
  - {name: blue, size: large}
  - {name: yellow, size: large}
types:
  weak: {prior: 0.34, blocks: [red, green]}
  medium: {prior: 0.33, blocks: [red, green, blue]}
  strong: {prior: 0.33, blocks: [red, green, blue, yellow]}
reward: {match: 5, mismatch: -10, large: 1}
human: {model: bayesian}
