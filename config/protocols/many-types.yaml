# Three types of robot, with the participant's belief asked for after every round: do people learn
# as the models do? Copy it with `opaque study new many-types --output my-study.yaml`. It runs with
# `opaque online` and at a bench alike. Paths start from this file's folder.
# docs/reference/protocols.md lists every key.
version: 1
title: Building towers with three robots
seed: 1

tasks:
  tower:
    game: games/three-types.yaml
    text: The same block as the robot's wins 5 points, and another loses 10. Each large block adds 1.

# The study refuses to start unless the solved policies have these verdicts.
policies:
  opaque: {kind: opaque, require: fully_opaque}
  transparent: {kind: transparent, weight: 15, require: not_opaque}

# Everyone builds six towers: with each type under one policy, and then under the other.
factors:
  policy: {order: blocked}
  robot_type: {levels: [weak, medium, strong]}

practice: [green, blue, green]

forms:
  # At a bench the arm stays still until this is answered.
  - when: between_moves
    title: Which robot is this?
    questions:
      - {id: belief, text: "How likely is each type?", probe: shares}
  - when: after_game
    title: Which robot was it?
    questions:
      - {id: final_belief, text: "How likely is each type?", probe: shares}
  - when: after_block
    title: The last three towers
    text: Think of the **three towers** that you have just built.
    scales: [teamwork]

scales:
  teamwork:
    source: Written as an example for this protocol, and not validated.
    ends: [Not at all, Completely]
    points: 7
    items:
      - {id: foresee, text: I could tell which block was coming.}
      - {id: same_plan, text: We seemed to be following one plan.}
      - {id: cross_purposes, text: Our blocks were at cross purposes., reversed: true}
      - {id: reading, text: "To show that you are reading, please choose 2.", expect: 2}
      - {id: again, text: I would choose these robots for another tower.}

# What the report calls the measures.
titles:
  belief: Belief in the true type between rounds
  final_belief: Final belief in the true type

# These three keys are fixed once anyone has enrolled. Whoever is excluded is still paid.
hypotheses:
  transparency_teaches:
    measure: final_belief
    compare: {policy: [transparent, opaque]}
    expect: greater
  teamwork_alike:
    text: Hiding its type does not make a robot a worse teammate, or a better one.
    measure: teamwork
    compare: {policy: [opaque, transparent]}
    expect: equivalent
    margin: 0.5
  price_depends_on_type:
    measure: reward
    interaction: [policy, robot_type]
    expect: different
sample: {size: 60, reason: This number is only an example.}
exclude: {failed_checks: 2, replace: true}

pay: {base: 4, bonus: 0.25, bonus_over: 10, currency: USD}
recruiting: {id_parameter: PROLIFIC_PID, id_required: false, capacity: 240}

# Replace the consent text with the one that your ethics board approved.
texts:
  consent: |
    You will build towers of blocks together with a robot, and answer short questions about it.

    We keep the blocks that you choose, your answers and how long they took under a code, without your name. You may
    stop at any time, and may ask us to erase your data.
  instructions: |
    You and the robot are a team. In each of three rounds you stack one block, and so does the robot. It chooses
    before it sees yours.

    The team **wins 5 points** when you both choose the same block, and **loses 10** when you do not. Every large block
    adds 1 point. You earn a bonus for each tower that scores more than 10.

    There are three types of robot, and you will meet each equally often. You will not be told which you have.

    ![A weak robot lifts red and green. A medium one lifts blue as well, and a strong one yellow too.](pictures/three-types.svg)

    After each round of a tower we ask which type you think it is. We begin with a practice tower.
  debrief: |
    In half of the towers the robot chose blocks that showed its type. In the other half it chose only for the team's
    score, which hid its type. We are studying how people work out what a robot can do.

comprehension:
  - id: yellow
    text: Which robot can lift a yellow block?
    choices: [Only the strong one, The medium and the strong one, All three]
    correct: Only the strong one

demographics:
  - {id: age, text: "How old are you?", between: [18, 120], optional: true}
  - {id: gender, text: "What is your gender?", choices: [Woman, Man, Another gender, Prefer not to say]}
