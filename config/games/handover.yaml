# A game of chance. A person needs some parts, and every step costs 1 until they have them all.
# They can `fetch` one, or wait to `receive` two from a robot, which can `wait` or, with two or more left, `hand`.
game: handover
steps: 8
parts: 4
# `success` is the chance that a handover brings both parts. Otherwise it brings none.
types:
  clumsy: {prior: 0.5, success: 0.2}
  deft: {prior: 0.5, success: 0.9}
human: {model: bayesian}
