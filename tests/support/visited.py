"""The screens that a demo's visitor sees, made by the trial's logic with no node running."""

from dataclasses import replace
from datetime import date

from opaque_ros.games import load_game
from opaque_ros.solver import solve
from opaque_ros.trial.ending import GuessResult, ending_of, tally_of
from opaque_ros.trial.explanation import aim_of
from opaque_ros.trial.public import public_state
from opaque_ros.trial.score import gains
from opaque_ros.web.screen import Controls, PublicRules, Screen, Stage, VisitorState
from tests.support.played_trial import PlayedTrial

TODAY = date(2026, 5, 9)


def both_tables(game=None, **changes):
    """The opaque and the transparent table of a game, by default the shipped tower."""
    game = replace(game or load_game("tower"), **changes)
    return solve(game).table, solve(game, transparent=True).table


def tapped(table, robot_type, blocks, guess=""):
    """The public state once the person has tapped in `blocks`."""
    trial = PlayedTrial(table, robot_type, tapped=True, ask_guess=True)
    for block in blocks:
        trial.enter(block)
        trial.enter(trial.state.episode.chosen)
    if guess:
        trial.guess(guess)
    return public_state(trial.state)


def ending(table, rival, robot_type, blocks, guess):
    trial = tapped(table, robot_type, blocks, guess)
    return ending_of(table, rival, trial.explanation, trial.rounds)


def playing(table, blocks=(), controls=Controls.TAP, **visit):
    trial = tapped(table, table.game.types[-1], blocks)
    visit = VisitorState(
        PublicRules.of(table), **{"stage": Stage.PLAYING, "game_number": trial.game_number, **visit}
    )
    return Screen(
        trial, gains(trial.rounds, trial.blocks, trial.rewards), controls=controls, visit=visit
    )


def screens(tables, controls=Controls.TAP):
    """One visitor's way through two towers."""
    game = tables[0].game
    blocks = [game.blocks[(3 * step + 3) % len(game.blocks)].name for step in range(game.steps)]
    endings = [
        ending(table, rival, game.types[-1], blocks, game.types[0])
        for table, rival in (tables, tables[::-1])
    ]
    results = [
        GuessResult(TODAY, told.played.aim, False, sum(told.played.gains)) for told in endings
    ]

    def ended(count, offer):
        shown = {"endings": tuple(endings[:count]), "tally": tally_of(results[:count], TODAY)}
        return playing(tables[0], blocks, controls, stage=Stage.ENDING, offer=offer, **shown)

    return {
        "opening": playing(tables[0], (), controls, stage=Stage.OPENING),
        "turn": playing(tables[1], blocks[:-1], controls),
        "guess": playing(tables[1], blocks, controls),
        "ending": ended(1, aim_of(tables[1])),
        "both": ended(2, None),
    }
