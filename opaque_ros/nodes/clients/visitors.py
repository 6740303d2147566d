"""Hosts visitors at the display: tower after tower, each against a robot of hidden type."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.clients.scripted import PlayedTower, describe_round, played_tower, rounds_scored, start_tower
from opaque_ros.nodes.shell import messages
from opaque_ros.trial.state import Phase
from opaque_ros.web.screen import Controls, Press, Wish


@dataclass(frozen=True)
class Robot:
    """A policy table and a type, drawn with probability in proportion to `weight`."""

    table: Path
    robot_type: str
    weight: float = 1.0


class Host:
    """Turns the page's buttons into requests. With `Controls.PICK` there is a simulated person to command."""

    def __init__(self, remote: Remote, controls: Controls, say: Callable[[str], None]) -> None:
        self._remote, self._say = remote, say
        self._simulated = controls is Controls.PICK
        self._picked_at = -1

    def towers(self, robots: Sequence[Robot], draw: random.Random) -> Iterator[tuple[Robot, PlayedTower]]:
        """Yield each tower once its visitor has guessed. It never ends by itself."""
        remote = self._remote
        while True:
            robot = draw.choices(robots, [robot.weight for robot in robots])[0]
            self._prepare(draw.randrange(2**31))
            start_tower(remote, robot.table, robot.robot_type, ask_guess=True)
            self._say("A new tower, with a robot of hidden type.")
            told, revealed, pause = 0, False, None
            while not self._attend():
                for number in range(told, told := rounds_scored(remote)):
                    self._say(describe_round(remote, number))
                if pause != (pause := remote.pause) and pause:
                    self._say(f"  paused: {pause.detail}")
                if (answer := remote.trial.explanation) and not revealed:
                    revealed = True
                    self._say(f"  guessed {answer.guess}; it was {answer.algorithm} and {answer.robot_type}")
                    yield robot, played_tower(remote)

    def _prepare(self, seed: int) -> None:
        remote, self._picked_at = self._remote, -1
        remote.request(messages.AbandonTower)
        if self._simulated:
            remote.trigger("open_gripper", seconds=60.0)
            remote.within(0.5, lambda: False)
            remote.request(messages.ClearTable, seed)
        if remote.trial.pause:
            remote.trigger("resume")

    def _attend(self) -> bool:
        """Serve any button pressed in the next moment, and say whether a new tower is wanted."""
        remote = self._remote
        if not remote.within(0.1, lambda: remote.presses):
            return False
        press = remote.presses.popleft()
        current = (press.tower, press.height) == (remote.trial.tower, self._height())
        if press.wish in (Wish.STOP, Wish.RESUME):
            remote.trigger(press.wish.value)
        elif current and press.wish is Wish.AGAIN:
            return remote.trial.phase not in (Phase.ROBOT, Phase.PARKING)
        elif current:
            try:
                self._forward(press)
            except InputError as error:
                self._say(f"  ignored: {error}")
        return False

    def _forward(self, press: Press) -> None:
        remote = self._remote
        if press.wish is Wish.GUESS:
            remote.request(messages.GuessType, press.name)
        elif not self._simulated:
            remote.request(messages.TapBlock, press.name)
        elif remote.trial.phase is Phase.PERSON and not remote.trial.pause and self._picked_at != press.height:
            remote.request(messages.PersonStacks, (press.name,))
            self._picked_at = press.height

    def _height(self) -> int:
        return 2 * len(self._remote.trial.rounds) + bool(self._remote.trial.placed)
