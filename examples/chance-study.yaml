# An online study of two games with random outcomes. Try it with:
#   opaque online examples/chance-study.yaml --simulated
# docs/reference/protocols.md lists every key.
version: 1
kind: driving
title: Working with a robot
# Together with a participant's seat, the seed also decides the outcome of each move.
seed: 1

tasks:
  handover:
    game: handover
    text: Get all the parts in as few moves as you can. Fetch one yourself, or wait to receive two from the robot.
  tower:
    game: slippery-tower.yaml
    text: Stack the same block as the robot to win 5 points, or lose 5. Blue and yellow blocks earn 1 more each.
require: {opaque: any, transparent: any}

pay: {base: 2, currency: USD, unfinished: prorated}
recruiting: {id_parameter: PROLIFIC_PID, id_required: false, capacity: 100}

# Replace the consent text with the one that your ethics board approved.
texts:
  consent: |
    You will play short games on screen together with a robot, and say how you liked each one.

    We keep your moves and answers under your participant id. You may stop at any time by closing this page.
  instructions: |
    You and a robot earn the same points, and choose your moves at the same moment.

    Some robots are more skilful than others, and any of them may drop things. You will not be told which you have,
    and it may change from game to game.
  debrief: |
    In half of the games the robot made moves that showed its skill. In the other half it played only for the score.

asking:
  preference: I liked working with this robot.
  preference_scale: [Strongly disagree, Strongly agree]
