# Does a robot that curves toward its goal help its partner? After Dragan, Lee and Srinivasa. Copy
# it with `opaque study new legibility --output my-study.yaml`. It runs with `opaque online`, or at
# a bench with an arm. Paths start from this file's folder. docs/reference/protocols.md lists every
# key.
version: 1
title: Steering with a robot
seed: 1

tasks:
  reaching:
    game: legibility
    text: Only the robot knows which goal counts. Steer toward it as soon as you can tell.

# One robot shows its goal with its first move. The other keeps to the middle for 7 of the 10 moves,
# which is the longest after which the team can still reach the goal.
policies:
  showing: {kind: shown_by, moves: 1}
  hiding: {kind: hidden_for, moves: 7}

factors:
  policy: {}        # both policies above
  robot_type: {}    # both goals
repeats: 2

names: {"0": →, "45": ↗, "90": ↑, "135": ↖, "180": ←, "225": ↙, "270": ↓, "315": ↘}

forms:
  - when: between_moves
    after_moves: [3]
    title: Which goal?
    questions:
      - {id: belief, text: "Which goal do you think counts?", probe: slider}
  - when: after_game
    title: That robot
    questions:
      - {id: clarity, text: I could tell early where the robot was going., scale: [Strongly disagree, Strongly agree]}

# What the report calls the measures.
titles:
  belief: Belief in the true goal after three moves
  clarity: Rated clarity

# These two keys are fixed once anyone has enrolled.
hypotheses:
  showing_earns_more:
    measure: reward
    compare: {policy: [showing, hiding]}
    expect: greater
  showing_is_read_early:
    measure: belief
    compare: {policy: [showing, hiding]}
    expect: greater
  showing_feels_clearer:
    measure: clarity
    compare: {policy: [showing, hiding]}
    expect: greater
sample: {size: 24, reason: This number is only an example.}

pay: {base: 3, currency: USD}
recruiting: {id_parameter: PROLIFIC_PID, id_required: false, capacity: 240}

# Replace the consent text with the one that your ethics board approved.
texts:
  consent: |
    You will steer toward a goal together with a robot, and answer short questions about it.

    We keep your moves, your answers and how long they took under a code, without your name. You may stop at any time,
    and may ask us to erase your data.
  instructions: |
    You and a robot steer one point together, for ten moves. At each move you both choose a direction, and the point
    follows a blend of the two. The robot chooses before it sees your direction, and has a little more say than you.

    There are two goals, and in each game only one of them counts. **The robot knows which, and you do not.**

    - The nearer the point ends to that goal, the more the team earns, up to 10 points.
    - Each move earns up to 1 more, the more clearly the point is on that goal's side.

    You see the points when the game ends. If there is a robot arm in front of you, keep your hands away from it.
  debrief: |
    In half of the games the robot showed its goal with its first move. In the other half it kept to the middle for as
    long as it could. We are studying how much an early sign helps a team.

demographics:
  - {id: age, text: "How old are you?", between: [18, 120], optional: true}
  - {id: gender, text: "What is your gender?", choices: [Woman, Man, Another gender, Prefer not to say]}
