import json

from opaque_ros.cli.main import main
from opaque_ros.perception.tracking.clips import ClipRecorder
from opaque_ros.perception.watcher import TowerWatcher


def test_one_spell_of_doubt_gives_one_clip_that_replays_it(calibration, table, tmp_path, capsys):
    said, odd = [], table.scene(["red"] * 2)
    table.block(odd, "red", 320, 370)
    watcher, clips = (
        TowerWatcher(calibration),
        ClipRecorder(tmp_path / "doubts", calibration, said.append),
    )
    for step, scene in enumerate([table.scene(["red"])] * 8 + [odd] * 25):
        image = table.shot(scene)
        clips.add_frame(image, sight := watcher.see(image, step / 10))
    clips.close()
    (line,) = said
    assert main([*line.partition("opaque ")[2].split(), "--json"]) == 0
    changes = json.loads(capsys.readouterr().out)["changes"]
    assert (changes[0]["blocks"], changes[-1]["reason"]) == (["red"], sight.reason)
