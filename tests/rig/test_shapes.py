import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from opaque_ros.errors import InputError
from opaque_ros.rig.shapes import convex_pieces, triangles_of

CORNERS = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)]
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
TRIANGLES = np.array(CORNERS, float)[FACES]


def shape(geometry, xyz="0 0 0"):
    return ElementTree.fromstring(
        f'<collision><origin xyz="{xyz}"/><geometry><{geometry}/></geometry></collision>'
    )


def lines(word, rows):
    return "".join(f"{word} {' '.join(map(str, row))}\r\n" for row in rows).encode()


MESHES = {
    "text.stl": b"solid part\n" + lines("  vertex", TRIANGLES.reshape(-1, 3)),
    "binary.STL": b"solid, as CAD programs begin binary files too".ljust(80)
    + struct.pack("<I", len(FACES))
    + b"".join(struct.pack("<12fH", 0, 0, 0, *triangle.ravel(), 0) for triangle in TRIANGLES),
    "part.obj": lines("v", CORNERS) + lines("f", ([f"{i + 1}//1" for i in face] for face in FACES)),
}


@pytest.mark.parametrize("name", MESHES)
def test_a_mesh_is_read_with_its_scale_and_origin(tmp_path, name):
    (tmp_path / name).write_bytes(MESHES[name])
    mesh = shape(f'mesh filename="{tmp_path / name}" scale="0.1 0.1 0.1"', xyz="0 0 1")
    assert triangles_of([mesh]) == pytest.approx(0.1 * TRIANGLES + (0, 0, 1))


@pytest.mark.parametrize("name", ["cut.stl", "cut.obj", "cut.dae", "cut.step"])
def test_a_mesh_that_cannot_be_read_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"f 1 2 3")
    with pytest.raises(InputError, match=name):
        triangles_of([shape(f'mesh filename="{tmp_path / name}"')])


def test_the_pieces_of_a_jaw_on_a_palm_leave_the_gap_beside_it_free():
    palm = shape('box size="0.06 0.02 0.02"', xyz="0 0 0.01")
    jaw = shape('box size="0.01 0.02 0.07"', xyz="-0.025 0 0.055")
    pieces = convex_pieces(triangles_of([palm, jaw]), np.array([0.0, 0.0, 1.0]))

    def is_solid(*point):
        return any((ConvexHull(piece).equations @ (*point, 1) < 0).all() for piece in pieces)

    assert is_solid(0.025, 0, 0.01) and is_solid(-0.025, 0, 0.085)
    assert not is_solid(-0.018, 0, 0.04)
