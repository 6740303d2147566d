# The in-person study of the paper's Section 6.2. Copy it with `opaque study new towers --output
# my-study.yaml`. Paths start from this file's folder. docs/reference/protocols.md lists every key.
version: 1
kind: towers   # brings the paper's factors and hypotheses, from config/kinds/towers.yaml
title: Building towers with a robot
seed: 1               # fixes the schedule
# Size your own study with `opaque study power`.
sample: {size: 16, reason: The paper's study had 13. This is the next number that balances the schedule.}

tasks:
  tower: {game: tower}   # a built-in game or a game file; or tables: {opaque: FILE, transparent: FILE}
# The study refuses to start unless its tables have these verdicts.
require: {opaque: fully_opaque, transparent: not_opaque}

# The robot's blocks in the practice tower, which is left out of the analysis. An empty list means
# no practice.
practice: [green, blue, green]
# One repeat is four pairs: each robot type, with each algorithm first.
repeats: 1

# Whoever does not finish earns the `full` base, a `prorated` share of it, or `nothing`.
pay: {base: 10, bonus: 0.5, bonus_over: 10, currency: USD, unfinished: full}
# The largest differences that count as "about equal": in scale points, and as a share of the
# reward's range.
margins: {preference: 0.5, reward: 0.05}

# Supervision lets the operator overrule the robot at critical states. It cannot be blinded.
blinded: true
supervised: false

# A blank line starts a new paragraph. Replace the consent text with the one that your ethics board
# approved.
texts:
  consent: |
    You will build towers of blocks together with a robot arm, and answer short questions about it.

    We keep the blocks that you choose and your answers under a code, without your name. A camera watches the
    tower, and no pictures are kept. You may stop at any time, and may ask us to erase your data.
  instructions: |
    You and the robot are a team, and it is trying its best to help you. In each of three rounds you stack one block,
    and then the robot stacks one. It makes its choice before it sees yours.

    The team wins 5 points when you both choose the same block, and loses 5 when you do not. Every large block adds
    1 point. You earn a bonus for each tower that scores more than 10.

    There are two types of robot, and you will meet each in half of the towers. A capable robot can lift any block.
    A confused robot can lift only the small ones, red and green. You will not be told which you have.

    Keep your hands away from the tower while the arm moves. We begin with a practice tower.
  debrief: |
    In half of the towers the robot chose blocks that showed its type. In the other half it chose only for the
    team's score, which hid its type. We are studying which serves a team better, and which people prefer.

    Please do not describe this to anyone who may take part later.

# A question has choices, a scale from 1 to 7 (its two ends), a number `between` two bounds, or is
# free text.
demographics:
  - {id: age, text: "How old are you?", between: [18, 120], optional: true}
  - {id: gender, text: "What is your gender?", choices: [Woman, Man, Another gender, Prefer not to say]}
closing: []

asking:
  guess: Which type of robot did you just work with?
  preference: Which of the last two robots did you prefer?
  preference_scale: [The first robot, The second robot]
