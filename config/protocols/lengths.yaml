# Does showing its type pay a robot only in longer games? In this one the optimal robot hides its
# type for up to four rounds and shows it from five, so the study has a length on each side. Half
# are told beforehand what to watch for. Copy it with `opaque study new lengths --output
# my-study.yaml`, and run it with `opaque online`. A bench needs seven of each block in the robot's
# supply. Paths start from this file's folder. docs/reference/protocols.md lists every key.
version: 1
title: Short and tall towers with a robot
seed: 1

tasks:
  tower:
    game: games/bayesian-tower.yaml
    text: The same block as the robot's wins 5 points, and another loses 5. Each large block adds 1.

# One robot never shows its type and the other always does, whichever is optimal at that length.
policies:
  hiding: {kind: script, script: [red, red, red, red, red, red, red]}
  showing: {kind: transparent, require: not_opaque}

factors:
  length: {levels: [3, 7], order: blocked}
  policy: {}        # every policy above
  robot_type: {}    # every type of the game
  # A factor of any other name changes only text, wherever {hint} stands.
  hint:
    between: true
    texts:
      told: "**Watch the robot's first block:** it may tell you which type you have."
      untold: Choose whichever blocks you like.

practice: [green, blue, green]

forms:
  - when: before_block
    title: Towers of {length} rounds
    text: The next four towers have **{length} rounds** each.
  - when: after_game
    title: Which robot was it?
    questions:
      - {id: belief, text: "Which type do you think it was?", probe: slider}
      - {id: liking, text: I liked working with this robot., scale: [Strongly disagree, Strongly agree]}
  - when: after_block
    title: Those four towers
    questions:
      # Twenty-one points, numbered from 0 to 100.
      - {id: effort, text: "How much thought did they take?", scale: [None, A great deal], points: 21, numbers: [0, 100]}
  - when: end
    title: Last questions
    questions:
      - {id: reading, text: "To show that you are reading, please choose Seldom.", choices: [Never, Seldom, Often], expect: Seldom}
      - {id: strategy, text: "How did you choose your blocks?", optional: true}

# What the report calls the measures.
titles:
  belief: Belief in the true type
  liking: Liking of the robot

# These three keys are fixed once anyone has enrolled. Whoever is excluded is still paid.
hypotheses:
  hiding_pays_when_short:
    measure: reward
    compare: {policy: [hiding, showing]}
    at: {length: 3}
    expect: greater
  showing_gains_with_length:
    text: Showing its type pays a robot more in tall towers than in short ones.
    measure: reward_scaled
    compare: {policy: [showing, hiding], length: [7, 3]}
    expect: greater
  hint_helps:
    measure: belief
    compare: {hint: [told, untold]}
    at: {policy: showing}
    expect: greater
  liked_alike:
    measure: liking
    compare: {policy: [hiding, showing]}
    expect: equivalent
    margin: 0.5
sample: {size: 160, reason: This number is only an example.}
exclude: {failed_checks: 1, replace: true}

pay: {base: 3, currency: USD}
recruiting: {id_parameter: PROLIFIC_PID, id_required: false, capacity: 240}

# Replace the consent text with the one that your ethics board approved.
texts:
  consent: |
    You will build towers of blocks together with a robot, and answer short questions about it.

    We keep the blocks that you choose, your answers and how long they took under a code, without your name. You may
    stop at any time, and may ask us to erase your data.
  instructions: |
    You and the robot are a team. In each round you stack one block, and so does the robot. It chooses before it sees
    yours.

    - The same block **wins 5 points**.
    - Different blocks **lose 5 points**.
    - Every large block, blue or yellow, adds 1 point.

    A *capable* robot can lift any block. A *confused* robot can lift only the small ones, red and green. You will meet
    each in half of the towers, and will not be told which you have.

    {hint}

    We begin with a practice tower.
  debrief: |
    In half of the towers the robot chose blocks that showed its type, and in the other half it hid it. We are studying
    whether showing it pays only in taller towers, and whether a hint to watch for it helps. Only some people had the hint.

demographics:
  - {id: age, text: "How old are you?", between: [18, 120], optional: true}
  - {id: gender, text: "What is your gender?", choices: [Woman, Man, Another gender, Prefer not to say]}
