# What `kind: towers` stands for: the in-person study of the paper's Section 6.2.
version: 1

factors:
  robot_type: {}
  policy: {order: paired}
towers_only: true

# When the questions are asked that a protocol words under `asking`.
guess: after_game
preference: after_pair

hypotheses:
  H1:
    text: People obtain more reward with an opaque partner than with a transparent one.
    measure: reward
    compare: {policy: [opaque, transparent]}
    expect: greater
  H2:
    text: People prefer the opaque robot, even though it withholds information.
    measure: preference_for_opaque
    against: 4
    expect: greater

# The names and the order of the published data, which the export and the JSON output keep.
layout:
  study: towers
  game: tower
  factors: [policy, robot_type]
  columns: [human_blocks, robot_blocks, guess, preference_for_opaque, takeovers]
  keys: {policy: algorithm}
  anova_factors: {reward_scaled: [], correct_guess: [policy]}
  shortcuts:
    reward: reward
    reward_scaled: reward_scaled
    correct_guesses: correct_guess
    preference: preference_for_opaque
