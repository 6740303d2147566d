"""Takes a participant through a bench study with no hardware."""

from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.design.steps import Form
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.store.participant import Status
from opaque_ros.trial.state import Phase

MAX_STEPS = 1000


def step(session, block="red", rating="7"):
    """Do the one next thing that the participant, the operator, the camera or the arm would."""
    participant, trial = session.participant, session.trial
    tower = trial.state.episode
    if trial.state.pause:
        trial.resume()
    elif isinstance(participant.step, Form):
        answers = {
            question.id: question.correct or (question.choices or [rating])[0]
            for question in participant.step.questions
        }
        session.study.answer(participant, page_ticket(participant), answers | {"age": ""})
    elif not trial.state.playing:
        session.start_episode()
    elif trial.state.job:
        trial.arm_finished(trial.state.jobs)
    elif tower.plane and trial.state.phase is Phase.PERSON:
        trial.steer(block)
    elif tower.plane:
        trial.see(Sight(View.CLEAR))
    else:
        added_in_phase = {Phase.PERSON: (block,), Phase.CONFIRMING: (tower.chosen,)}
        trial.see(Sight(View.CLEAR, tower.moves + added_in_phase.get(trial.state.phase, ())))


def until(session, condition, **options):
    """Take steps until `condition()` holds."""
    for _ in range(MAX_STEPS):
        if condition():
            return
        step(session, **options)
    raise AssertionError("the session did not get there")


def finish(session, **options):
    until(session, lambda: session.participant.status is Status.FINISHED, **options)


def rewards(session):
    """The reward of each tower that the current participant has finished, but the practice."""
    return [result.reward for _, _, result in session.participant.plays()]
