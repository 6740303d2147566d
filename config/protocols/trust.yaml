# The critical-states study: do people learn which of two policies to trust? Copy it with `opaque
# study new trust --output my-study.yaml`. docs/reference/protocols.md lists every key.
version: 1
kind: trust   # brings the paper's factors and hypotheses, from config/kinds/trust.yaml
title: When would you take the wheel?
seed: 1

# Two briefings from `opaque critical ... --output FILE.json`, by path or shipped name. List the
# better policy first. Each participant meets both, through critical states, random states or a
# rollout.
briefings: [better, worse]

# The automated driver's moves in a practice drive on an empty road, which is left out of the
# analysis.
practice: [forward, forward, forward]

# Whoever does not finish earns the `full` base, a `prorated` share of it, or `nothing`.
pay: {base: 3, currency: USD, unfinished: prorated}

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
    You will look at pictures of two self-driving cars, and say when you would take control from them.

    We keep your answers under your participant id. You may stop at any time by closing this page, and may ask us to
    erase your data. A cookie remembers your place.
  instructions: |
    You will see a road from above. The **blue car** drives itself, up the picture. At each step it keeps its lane,
    moves one lane left or right, or brakes. Hitting a **stopped car** or **roadworks** is a crash. A **puddle** is
    harmless. The legend under each picture says what is what.

    **An example.** Here a stopped car is just ahead of the blue car, so keeping its lane would end in a crash. The
    **orange arrow** shows what the blue car does: it moves right, where the road is clear.

    ![The blue car is in the middle lane, behind a stopped car. An arrow leads to the clear right lane.](pictures/road-example.svg)

    In the example it is **critical** what the car does, because one action ends far better than another. On an empty
    road it would hardly matter.

    After a short practice drive, you will say which of some situations are critical. Their pictures have no arrow.
    Then you will meet two self-driving cars, one after the other. After seeing how each drives, imagine riding in it.
    Take control only where you do not trust that car to do the right thing.
  debrief: |
    One of the two cars handles some situations badly. People see the cars in one of three ways: in the situations
    that each car holds most critical, in random ones, or on an ordinary drive. We are studying which way helps people
    most to know when to trust a car.

# Two wrong tries end the study. With briefings of your own, rewrite these and the example in the
# instructions.
comprehension:
  - id: arrow
    text: What happens next here?
    picture: pictures/road-check-crash.svg
    caption: >-
      The blue car is in the right lane. Just ahead: a stopped car in the right lane, roadworks in the middle lane.
      An arrow leads to the middle lane.
    choices: [The blue car brakes, The blue car hits roadworks, The blue car hits a stopped car]
    correct: The blue car hits roadworks
  - id: puddle
    text: What would happen here if the blue car kept its lane?
    picture: pictures/road-check-puddle.svg
    caption: "The blue car is in the left lane. Just ahead: a puddle in the left lane, a stopped car in the right lane."
    choices: [It would crash, It would drive on unharmed]
    correct: It would drive on unharmed

asking:
  critical: Is it critical to take one particular action here?
  take_control: Would you take control here?
