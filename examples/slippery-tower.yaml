# A tower whose robot types can pick up the same blocks, but differ in how often they drop them.
# `fails` is the probability of dropping each block.
game: tower
steps: 4
blocks:
  - {name: red, size: small}
  - {name: green, size: small}
  - {name: blue, size: large}
  - {name: yellow, size: large}
types:
  clumsy:
    prior: 0.5
    blocks: [red, green, blue, yellow]
    fails: {red: 0.2, green: 0.2, blue: 0.6, yellow: 0.6}
  deft:
    prior: 0.5
    blocks: [red, green, blue, yellow]
    fails: {blue: 0.05, yellow: 0.05}
reward: {match: 5, mismatch: -5, large: 1}
human: {model: bayesian}
