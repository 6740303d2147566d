import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from opaque_ros.cli.main import main
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.mat import PAPERS, block_outlines, sheet_page, tile


def lies_on(outline, sheet):
    margins = (
        outline.x - sheet.left,
        sheet.right - outline.x,
        outline.y - sheet.bottom,
        sheet.top - outline.y,
    )
    return min(margins) > outline.half_extent


@pytest.mark.parametrize("paper", PAPERS)
def test_no_seam_cuts_an_outline_of_the_shipped_rig(rig, paper):
    outlines = block_outlines(rig)
    sheets = tile(outlines, PAPERS[paper])
    assert [outline.label for outline in outlines[:3]] == ["tower", "red 1", "red 2"]
    assert len(outlines) == 13
    for outline in outlines:
        assert sum(lies_on(outline, sheet) for sheet in sheets) == 1


def test_the_printed_outlines_are_where_the_rig_has_them_and_as_wide(rig):
    """Measured in the ink, at four pixels a millimetre, from the sheet's frame."""
    block = replace(rig.blocks[0], name="$red$", supply=(Pose(0.47, 0.09),))
    outlines = block_outlines(replace(rig, blocks=(block,)))
    (sheet,) = tile(outlines, PAPERS["a4"])
    figure = sheet_page(outlines, sheet, "")
    figure.set_dpi(4 * 25.4)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    ink = np.asarray(canvas.buffer_rgba())[::-1, :, 0] < 160
    left, bottom = (np.flatnonzero(ink.mean(axis=axis) > 0.8)[0] for axis in (0, 1))
    for outline in outlines:
        x, y = (
            left + round(4 * (outline.x - sheet.left)),
            bottom + round(4 * (outline.y - sheet.bottom)),
        )
        rays = ink[y, x:], ink[y, x::-1], ink[y:, x], ink[y::-1, x]
        assert [ray.argmax() / 4 for ray in rays] == pytest.approx([20] * 4, abs=0.6)


@pytest.mark.parametrize("paper", PAPERS)
def test_every_page_has_the_papers_size_whatever_matplotlibs_settings(tmp_path, capsys, paper):
    with matplotlib.rc_context({"savefig.bbox": "tight"}):
        assert main(["mat", "lab", "--paper", paper, "--output", str(tmp_path / "mat.pdf")]) == 0
    boxes = re.findall(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", (tmp_path / "mat.pdf").read_bytes())
    assert f"a plan, and {len(boxes) - 1} sheets" in capsys.readouterr().out
    assert np.sort(np.array(boxes, float) * 25.4 / 72) == pytest.approx(
        np.tile(PAPERS[paper], (len(boxes), 1))
    )


def test_a_rig_in_millimetres_is_refused_and_nothing_is_written(edited_rig, tmp_path, capsys):
    rig = edited_rig("tower: {x: 0.55", "tower: {x: 550")
    assert main(["mat", rig, "--output", str(tmp_path / "mat.pdf")]) == 2
    assert "are their positions in metres?" in capsys.readouterr().err
    assert not (tmp_path / "mat.pdf").exists()
