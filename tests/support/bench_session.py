"""Takes a participant through a tower study with no hardware."""

from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.design.steps import Form
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.trial.state import Phase


def step(session, block="red", rating="7"):
    """Do the one next thing that the participant, the operator, the camera or the arm would."""
    participant, trial = session.participant, session.trial
    tower = trial.state.tower
    if trial.state.pause:
        trial.resume()
    elif isinstance(participant.step, Form):
        answers = {
            each.id: each.correct or (each.choices or [rating])[0]
            for each in participant.step.questions
        }
        session.study.answer(participant, page_ticket(participant), answers | {"age": ""})
    elif not trial.state.playing:
        session.start_tower()
    elif trial.state.job:
        trial.arm_finished(trial.state.jobs)
    else:
        added = {Phase.PERSON: (block,), Phase.CONFIRMING: (tower.chosen,)}.get(
            trial.state.phase, ()
        )
        trial.see(Sight(View.CLEAR, tower.blocks + added))


def until(session, done, **options):
    for _ in range(1000):
        if done():
            return
        step(session, **options)
    raise AssertionError("the session did not get there")


def rewards(session):
    return [done.reward for _, _, done in session.participant.plays()]
