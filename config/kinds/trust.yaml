# What `kind: trust` stands for: the driving study of the paper on critical states.
version: 1

factors:
  exposure: {levels: [critical, random, rollout], between: true}
  policy: {levels: [first, second], order: by_group}    # the protocol's briefings, the better first
practice_on_road: true

# The paper has one hypothesis, which sets critical states against each other exposure.
hypotheses:
  H1a:
    text: Critical states teach people which policy to trust better than random states do.
    measure: take_control
    compare: {policy: [second, first], exposure: [critical, random]}
    expect: greater
  H1b:
    text: Critical states teach people which policy to trust better than a rollout does.
    measure: take_control
    compare: {policy: [second, first], exposure: [critical, rollout]}
    expect: greater

# The names and the order of the paper's results, which the JSON output keeps.
layout:
  study: trust
  keys: {"policy:exposure": "exposure:policy"}
  anova_factors: {take_control_ordinary: []}
