# What `kind: driving` stands for: the online study of the paper's Section 6.1.
version: 1

factors:
  task: {order: blocked}
  policy: {}
  robot_type: {}
types_by_task: true
practice_on_road: true

# When the question is asked that a protocol words under `asking`.
preference: after_game

hypotheses:
  H1:
    text: People obtain more reward with an opaque partner than with a transparent one.
    measure: reward_scaled    # The scenes' points are not comparable.
    compare: {policy: [opaque, transparent]}
    expect: greater
  H2:
    text: People prefer the opaque robot, even though it withholds information.
    measure: preference
    compare: {policy: [opaque, transparent]}
    expect: greater

# The names and the order of the published data, which the export and the JSON output keep.
layout:
  study: driving
  game: drive
  factors: [policy, task, robot_type]
  columns: [preference, steps_alike]
  keys: {policy: algorithm, reward_scaled: reward, reward: reward_points}
  anova_factors: {reward: [], steps_alike: [task]}
