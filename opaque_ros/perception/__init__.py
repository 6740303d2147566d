"""Computer vision: from camera images to the blocks of a tower, or the reason for not being sure.

There are two entry points. `reader.TowerReader` reads one image. `watcher.TowerWatcher` follows a
fixed camera over time and returns a `sight.Sight` for each frame. They are built from:

- `camera`: where images come from, and the faults of real cameras;
- `calibration`: what is known of one camera and one set of blocks, and how that is learnt;
- `reading`: the stages that read one image;
- `tracking`: what needs a background model or earlier frames, such as hands and falls;
- `images` and `colour`: the types and the colour model that all of these share.

`video` reads a recording with those entry points, and `drawing` annotates an image with a result.
"""
