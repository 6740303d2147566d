"""Renders the camera guide's sample files: python benchmarks/perception/make_examples.py"""

from pathlib import Path

import cv2
from cases import FRAME_RATE, RenderedRig
from renderer import SceneRenderer
from scenes import Difficulty

FOLDER = Path(__file__).parents[2] / "examples" / "camera"
SEED = [7, 1]


def main():
    renderer = SceneRenderer()
    rig = RenderedRig(renderer, SEED, Difficulty.NONE)
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "empty.jpg").write_bytes(rig.empty())
    towers = {"known": rig.known, "tower": rig.tower(moved=False), "moved": rig.tower(moved=True)}
    for name, tower in towers.items():
        (FOLDER / f"{name}.jpg").write_bytes(tower.jpeg)
        print(name, tower.blocks, tower.box)
    print("person zone", rig.zone)

    codec = cv2.VideoWriter.fourcc(*"mp4v")
    video = cv2.VideoWriter(str(FOLDER / "placing.mp4"), codec, FRAME_RATE, renderer.size)
    for frame in rig.sequence():
        video.write(cv2.imdecode(frame.jpeg, cv2.IMREAD_COLOR))
    video.release()
    renderer.close()


if __name__ == "__main__":
    main()
