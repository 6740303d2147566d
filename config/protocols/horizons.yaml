# The follow-up of the paper's Appendix A. Copy it with `opaque study new horizons --output
# my-study.yaml`. Paths start from this file's folder. docs/reference/protocols.md lists every key.
version: 1
kind: driving   # brings the paper's factors and hypotheses, from config/kinds/driving.yaml
title: Sharing control of a car
seed: 1
# Size your own study with `opaque study power`.
sample: {size: 12, reason: The paper's study had 10. This is the next number that balances the schedule.}

# The report counts, for each task, the steps in which the two algorithms act alike.
tasks:
  three moves:
    game: games/long-passing.yaml
    steps: 3
    scene: passing
    text: Each move earns the distance reached. Avoid the traffic and the grass. The far left lane pays extra.
  six moves:
    game: games/long-passing.yaml
    steps: 6
    scene: passing
    text: Each move earns the distance reached. Avoid the traffic and the grass. The far left lane pays extra.
# The point of this study is that the robot which plays for the reward alone, called opaque as in
# the paper, hides its type over three moves and shows it over six. So nothing is required of it,
# and the report gives its verdict in each.
require: {opaque: any, transparent: not_opaque}
repeats: 3

# The automated driver's moves in a practice drive on an empty road, which is left out of the
# analysis.
practice: [forward, forward, forward]

# Whoever does not finish earns the `full` base, a `prorated` share of it, or `nothing`.
pay: {base: 5, currency: USD, unfinished: prorated}
margins: {preference: 0.5, reward: 0.05}

recruiting:
  id_parameter: PROLIFIC_PID
  id_required: false      # true turns away a link with no id; set it before you recruit on a platform
  shared_browser: false   # true lets one person after another take part on a lab's machine
  kept_parameters: [STUDY_ID, SESSION_ID]
  capacity: 1000          # seats; dropouts and those screened out give theirs back
  dropout_minutes: 30     # of silence
  # For example {code: C1A2B3, url: "https://app.prolific.com/submissions/complete?cc=C1A2B3"}
  finished: {}
  screened_out: {}
  declined: {}

# Replace the consent text with the one that your ethics board approved.
texts:
  consent: |
    You will steer a car on screen together with an automated driver, and say how you liked each drive.

    We keep your moves and answers under your participant id. You may stop at any time by closing this page, and may
    ask us to erase your data. A cookie remembers your place.
  instructions: |
    You and an automated driver share control of a yellow car, and you earn the same points. At each move you both
    choose at the same moment, and the car does the two choices added together.

    There are two types of automated driver. A capable one can go forward, left or right. A confused one can only go
    forward. You will not be told which you have, and it may change from drive to drive.

    Each drive lasts three or six moves. Use the buttons or the arrow keys. We begin with a practice drive.
  debrief: |
    In half of the drives the automated driver made moves that showed its type. In the other half it drove only for
    the team's score. We are studying which serves a team better, and which people prefer.

# Asked with the instructions in view. After a second wrong try, the participant is asked to return
# the study.
comprehension:
  - id: control
    text: What decides how the car moves?
    choices: [My choice alone, The automated driver's choice alone, Both choices added together]
    correct: Both choices added together
  - id: confused
    text: What can a confused driver do?
    choices: [Only go forward, Only turn, Anything that I can]
    correct: Only go forward

asking:
  preference: I preferred sharing control with this car.
  preference_scale: [Strongly disagree, Strongly agree]
