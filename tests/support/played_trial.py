"""Drives the trial logic with the sights that a camera would give."""

from opaque_ros.perception.sight import Sight, View
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.score import gains


class PlayedTrial(Trial):
    def __init__(self, table, robot_type="capable", **options):
        self.log, self.clock = [], 0.0
        super().__init__(self.log.extend)
        self.start(table, robot_type, **options)
        self.show()

    def show(self, *blocks, view=View.CLEAR, seconds=0.0, **fields):
        for _ in range(1 + round(5 * seconds)):
            self.clock += 0.2
            self.see(Sight(view, blocks, stamp=self.clock, **fields))

    def play(self, *person):
        for block in person:
            self.show(*self.state.tower.blocks, block)
            job = self.state.job
            self.arm_finished(self.state.jobs)
            self.show(*job.tower, job.block)

    @property
    def cause(self):
        return self.state.pause and self.state.pause.cause

    @property
    def reward(self):
        tower = self.state.tower
        return sum(gains(tower.rounds, tower.game.blocks, tower.game.rewards))
