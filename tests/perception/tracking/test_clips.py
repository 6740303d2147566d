import json

import pytest

from opaque_ros.cli.main import main
from opaque_ros.perception.tracking.clips import ClipRecorder
from opaque_ros.perception.watcher import TowerWatcher

pytestmark = pytest.mark.slow


def test_one_unsure_period_gives_one_clip_that_replays_it(calibration, painter, tmp_path, capsys):
    unreadable = painter.paint(["red"] * 2)
    painter.paint_block(unreadable, "red", 320, 370)
    messages = []
    watcher = TowerWatcher(calibration)
    recorder = ClipRecorder(tmp_path / "clips", calibration, messages.append)
    for step, scene in enumerate([painter.paint(["red"])] * 8 + [unreadable] * 25):
        image = painter.photograph(scene)
        sight = watcher.see(image, step / 10)
        recorder.add_frame(image, sight)
    recorder.close()

    (message,) = messages
    _, _, command = message.partition("opaque ")
    assert main([*command.split(), "--json"]) == 0
    changes = json.loads(capsys.readouterr().out)["changes"]
    assert (changes[0]["blocks"], changes[-1]["reason"]) == (["red"], sight.reason)
