# The tower with a Bayesian human. `opaque crossover` on this file finds the optimal robot
# transparent from five rounds.
game: tower
steps: 3
blocks:
  - {name: red, size: small}
  - {name: green, size: small}
  - {name: blue, size: large}
  - {name: yellow, size: large}
types:
  confused: {prior: 0.5, blocks: [red, green]}
  capable: {prior: 0.5, blocks: [red, green, blue, yellow]}
# Points each round: for the same block, for different blocks, and for each large block.
reward: {match: 5, mismatch: -5, large: 1}
human: {model: bayesian}
# The baseline's bonus is this weight times the distance between the two types' blocks in the list
# above.
transparency: {weight: 3}
