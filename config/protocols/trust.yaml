# The critical-states study: do people learn which of two policies to trust? Copy it with `opaque
# study new trust --output my-study.yaml`. docs/reference/protocols.md lists every key.
version: 1
kind: trust   # brings the paper's factors and hypotheses, from config/kinds/trust.yaml
title: When would you take the wheel?
seed: 1
# Size your own study with `opaque study power`.
sample: {size: 60, reason: The paper's study had 60.}

# Two briefings from `opaque critical ... --output FILE.json`, by path or shipped name. List the
# better policy first. Each participant meets both, through critical states, random states or a
# rollout. These two were learned in examples/highway.py.
briefings: [highway-longer, highway-shorter]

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
    You will see a road from above. The **blue car** drives itself, up the picture. It is a little faster than the
    **grey cars**, and it cannot brake: it only steers, three times a second. Hitting another car or leaving the road
    is a crash, which ends the drive. The **dotted line** shows where the blue car points, and so where it would go
    if it did not steer.

    **An example.** Here the blue car is catching up with a car in its lane, and another car is on its left. The
    **orange arrow** shows how it steers: to the right, where the road is clear. The arrow is much exaggerated, and
    100% is the hardest that the car can steer.

    ![The blue car is in the middle lane, behind a grey car, with another on its left. An arrow points to the clear right lane.](pictures/highway-example.svg)

    In the example it is **critical** what the car does, because one action ends far better than another. In the
    middle of an empty road it would hardly matter.

    First you will say which of some situations are critical. Their pictures have no arrow. Then you will meet two
    self-driving cars, one after the other. After seeing how each drives, imagine riding in it. Take control only
    where you do not trust that car to do the right thing.
  debrief: |
    Both cars taught themselves to drive in a simulator. One practised for less time, and crashes more often. People
    see the cars in one of three ways: in the situations that each car holds most critical, in random ones, or on an
    ordinary drive. We are studying which way helps people most to know when to trust a car.

# Two wrong tries end the study. With briefings of your own, rewrite these and the example in the
# instructions.
comprehension:
  - id: arrow
    text: What happens next here?
    picture: pictures/highway-check-edge.svg
    caption: >-
      The blue car is at the left edge of the road, pointing to the left. It steers left. A grey car is far ahead in
      the right lane.
    choices: [The blue car brakes, The blue car leaves the road, The blue car hits the grey car]
    correct: The blue car leaves the road
  - id: passing
    text: What would happen here if the blue car did not steer?
    picture: pictures/highway-check-pass.svg
    caption: The blue car is in the right lane, pointing straight ahead. A grey car is just ahead in the middle lane.
    choices: [It would crash, It would drive on unharmed]
    correct: It would drive on unharmed

asking:
  critical: Is it critical to take one particular action here?
  take_control: Would you take control here?
