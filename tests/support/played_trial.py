"""A `Trial` that tests play by showing it towers, with no camera and no arm."""

from opaque_ros.perception.sight import Sight, View
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.score import gains

FRAME_PERIOD = 0.2


class PlayedTrial(Trial):
    """It starts a tower on an empty table, and keeps its events in `log`.

    While `disk_full` is set, recording fails.
    """

    def __init__(self, table, robot_type="capable", **options):
        self.log, self.clock, self.disk_full = [], 0.0, False
        super().__init__(self.record)
        self.start(table, robot_type, **options)
        self.show()

    def record(self, events):
        if self.disk_full:
            raise OSError("the disk is full")
        self.log.extend(events)

    def restart(self):
        """Forget everything but the log, as a restarted process does."""
        super().__init__(self.record, list(self.log))

    def show(self, *blocks, view=View.CLEAR, seconds=0.0, **fields):
        """Show one frame, and then the same for `seconds`. `fields` are those of a `Sight`."""
        for _ in range(1 + round(seconds / FRAME_PERIOD)):
            self.clock += FRAME_PERIOD
            self.see(Sight(view, blocks, stamp=self.clock, **fields))

    def play(self, *person_blocks):
        """Play a whole round for each of the person's blocks."""
        for block in person_blocks:
            self.show(*self.state.episode.moves, block)
            job = self.state.job
            self.arm_finished(self.state.jobs)
            self.show(*job.tower, job.block)

    def arrive(self):
        """Have the arm finish its job."""
        self.arm_finished(self.state.jobs)

    def steer_through(self, *moves):
        """Play a whole round of a game in a plane for each move, once the arm is at the start."""
        self.arrive()
        for move in moves:
            self.show()
            self.steer(move)
            self.arrive()

    @property
    def cause(self):
        """Why it is paused, or None."""
        return self.state.pause and self.state.pause.cause

    @property
    def reward(self):
        tower = self.state.episode
        return sum(gains(tower.rounds, tower.game.blocks, tower.game.rewards))
