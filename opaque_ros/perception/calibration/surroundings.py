"""Learns the room's colours, so that wood, cloth or a lamp's glow is not taken for a block.

In these functions, `tower` is a box around a tower whose blocks are `block_width` pixels wide, and
`tower_pixels` is a sample of its BGR pixels. Distances are `colour_distance`s.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from opaque_ros.perception.colour import Palette, Rgb, colour_distance, to_bgr, to_hsv, to_rgb
from opaque_ros.perception.images import Array, BgrImage, Box, kernel, median, thumbnail

_ROOM_PIXELS = 90  # the width at which the whole image is sampled
_BLOCK_PIXELS = 8  # a block's width when the tower's neighbourhood is sampled
_NEIGHBOURHOOD = 2.0  # block widths beside and below the tower; it takes in all the space above
_MAX_GRADIENT = 24  # grey levels; a pixel on a stronger edge is a blend of two things

_MAX_CLUSTERS = 12  # for the room, and as many again for the neighbourhood
_CLUSTER_RADIUS = 0.8
_CANDIDATE_CENTRES = 40
_MIN_DISTANCE_FROM_BLOCKS = 1.3
_MIN_ROOM_FRACTION = 0.005
_VIVID_SATURATION, _MIN_VIVID_FRACTION = 0.35, 0.04  # a small vivid thing may be an unknown block
_MIN_NEARBY_AREA = 0.1  # square block widths
_MAX_TOWER_FRACTION = 0.03  # a colour that more of the tower has is a block's, in other light


def find_surroundings(
    image: BgrImage, tower: Box, block_width: float, palette: Palette, tower_pixels: Array
) -> tuple[Rgb, ...]:
    """The room's colours, commonest first, followed by those of `find_lookalikes`."""
    scaled_tower = np.multiply(tower, _ROOM_PIXELS / image.shape[1])
    pixels = _flat_pixels(thumbnail(image, _ROOM_PIXELS), outside=scaled_tower)
    common = [
        colour
        for colour, count in _cluster(pixels, palette, _MIN_ROOM_FRACTION * len(pixels))
        if count > _MIN_VIVID_FRACTION * len(pixels) or to_hsv(colour)[1] < _VIVID_SATURATION
    ]
    lookalikes = find_lookalikes(image, tower, block_width, palette, tower_pixels, has_tower=True)
    return _absent_from(tower_pixels, common) + lookalikes


def find_lookalikes(
    image: BgrImage,
    tower: Box,
    block_width: float,
    palette: Palette,
    tower_pixels: Array,
    *,
    has_tower: bool,
) -> tuple[Rgb, ...]:
    """Colours near the tower that `palette` labels as a block, but that can be told from one."""
    margin, scale = _NEIGHBOURHOOD * block_width, _BLOCK_PIXELS / block_width
    left, right = max(0, round(tower[0] - margin)), max(0, round(tower[2] + margin))
    crop = image[: round(tower[3] + margin), left:right]
    small = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    scaled_tower = np.subtract(tower, (left, 0, left, 0)) * scale
    pixels = _flat_pixels(small, outside=scaled_tower if has_tower else None)
    if len(pixels):
        pixels = pixels[palette.label(pixels[None])[0] > 0]
    clusters = _cluster(pixels, palette, _MIN_NEARBY_AREA * _BLOCK_PIXELS**2)
    return _absent_from(tower_pixels, [colour for colour, _ in clusters])


def distinct_from_blocks(colours: Sequence[Rgb], palette: Palette) -> tuple[Rgb, ...]:
    """Those of `colours` that can be told from every block."""
    return tuple(
        colour
        for colour in colours
        if palette.distance_to_any(to_hsv(to_bgr([colour])))[0] > _MIN_DISTANCE_FROM_BLOCKS
    )


def _absent_from(tower_pixels: Array, colours: list[Array]) -> tuple[Rgb, ...]:
    tower = to_hsv(tower_pixels)
    return tuple(
        to_rgb(colour)
        for colour in colours
        if np.mean(colour_distance(tower, to_hsv(colour)) < _CLUSTER_RADIUS) < _MAX_TOWER_FRACTION
    )


def _flat_pixels(image: BgrImage, outside: Array | None) -> Array:
    """The pixels that are not on an edge, and are `outside` a box if one is given."""
    kept = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, kernel(2)).max(2) < _MAX_GRADIENT
    if outside is not None:
        left, top, right, bottom = np.rint(outside).astype(int)
        kept[max(0, top - 1) : bottom + 1, max(0, left - 1) : right + 1] = False
    return np.asarray(image[kept])


def _cluster(pixels: Array, palette: Palette, min_count: float) -> list[tuple[Array, int]]:
    """Greedily cluster the pixels that are unlike any block, into colours with their counts."""
    if not len(pixels):
        return []
    hsv = to_hsv(pixels)
    remaining = palette.distance_to_any(hsv) > _MIN_DISTANCE_FROM_BLOCKS
    clusters: list[tuple[Array, int]] = []
    while len(clusters) < _MAX_CLUSTERS and remaining.any():
        stride = max(1, np.count_nonzero(remaining) // _CANDIDATE_CENTRES)
        centres = np.flatnonzero(remaining)[::stride]
        members = (colour_distance(hsv[None], hsv[centres, None]) < _CLUSTER_RADIUS) & remaining
        largest = members[members.sum(1).argmax()]
        if largest.sum() < min_count:
            break
        clusters.append((median(pixels[largest]), int(largest.sum())))
        remaining &= ~largest
    return clusters
