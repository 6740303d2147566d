"""A stack as runs: stretches of one kind of block, not yet counted."""

import functools
import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception.colour import (
    DARKEST,
    OVEREXPOSED,
    SAME_BLOCK,
    Palette,
    differences,
    tone,
    unclipped,
)
from opaque_ros.perception.images import Array, BgrImage, median
from opaque_ros.perception.reading.blobs import Stack
from opaque_ros.perception.reading.result import NotSure, Reason

ACROSS = np.linspace(0.1, 0.9, 15)
"""Where each row is sampled, in widths. Its ends are blurred with the background."""
_JOINT = 0.15
"""The share of a block's rows at each end that are blurred with its neighbours."""
_SHORTEST_BLOCK = 0.4
"""In widths."""
_STEP, _LEAST_STEP = 0.3, 1.0
"""The step in colour that parts two similar blocks: a share of the gap between them, and in units
of its drift.
"""
_DRIFTS = np.linspace(-3, 3, 25)[:, None, None]
"""The shared drifts that are tried, in standard deviations."""
_MARGIN = 2.0
"""How much likelier than the next a naming must be, as a natural log."""
_SHARED_DRIFT, _OVEREXPOSED_DRIFT = 1.1, 1.8
"""How far the hues of similar blocks drift together between pictures, in units of how far they
drift apart.
"""


@dataclass(frozen=True)
class Run:
    """Neighbours of one kind, between two rows of the window."""

    name: str
    bottom: float
    top: float


@dataclass(frozen=True)
class Column:
    """A stack straightened out.

    The arrays have an entry for each row of the window from `first` on.

    Attributes:
        strip: pixels from across the middle of each row.
        filled: how much of each row, from `left` to `right`, has the block's colour.
    """

    first: int
    left: Array
    right: Array
    filled: Array
    strip: BgrImage

    @classmethod
    def of(cls, stack: Stack, pixels: BgrImage) -> "Column":
        """Straighten `stack`, which was found in `pixels`."""
        parts = []
        for patch, bottom, top in zip(stack.patches, stack.rows, stack.rows[1:], strict=False):
            rows = np.arange(round(top), round(bottom)) - patch.box[1]
            parts.append(
                np.array([*patch.sides, patch.mask.sum(1, int)]).take(rows, 1, mode="clip")
            )
        left, right, count = np.concatenate(parts[::-1], axis=1)
        first = round(stack.rows[-1])
        across = (left[:, None] - 0.5 + (right - left)[:, None] * ACROSS).astype(np.float32)
        down = np.arange(first, first + len(left), dtype=np.float32)[:, None].repeat(len(ACROSS), 1)
        strip = cv2.remap(pixels, across, down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return cls(first, left, right, count / (right - left), strip)

    @functools.cached_property
    def brightness(self) -> Array:
        """The log brightness of `strip`. Cameras keep it sharper than colour."""
        return cv2.log(cv2.cvtColor(self.strip.astype(np.float32), cv2.COLOR_BGR2GRAY) + DARKEST)

    @functools.cached_property
    def _widths(self) -> list[int]:
        return list((self.right - self.left).tolist())

    def rows(self, bottom: float, top: float, trim: float = 0.0) -> slice:
        """The entries between two rows of the window, less the fraction `trim` at each end."""
        cut = trim * (bottom - top)
        start = min(max(0, round(top + cut) - self.first), len(self.left) - 1)
        return slice(start, max(start + 1, round(bottom - cut) - self.first))

    def colour(self, bottom: float, top: float) -> Array:
        """The typical colour between two rows."""
        return np.asarray(
            median(self.strip[self.rows(bottom, top, _JOINT)][::2, ::2].reshape(-1, 3)), np.float32
        )

    def width(self, bottom: float, top: float) -> float:
        """The typical width between two rows."""
        widths = sorted(self._widths[self.rows(bottom, top, _JOINT)])
        middle = widths[len(widths) // 4 : len(widths) - len(widths) // 4]
        return sum(middle) / len(middle)

    def centre(self, bottom: float, top: float) -> float:
        """The typical middle column between two rows."""
        return float(median((self.right + self.left)[self.rows(bottom, top, _JOINT)])) / 2


def name_runs(stack: Stack, column: Column, palette: Palette, gain: Array) -> list[Run]:
    """The runs of a stack, bottom up.

    Raises:
        NotSure: when a colour is unknown, or could be either of two blocks.
    """
    spans: list[tuple[tuple[str, ...], float, float]] = []
    for patch, bottom, top in zip(stack.patches, stack.rows, stack.rows[1:], strict=False):
        family = palette.families[patch.family]
        rows = [bottom, top]
        if len(family) > 1:
            gap = min(palette.gap(*pair, fine=True) for pair in itertools.combinations(family, 2))
            rows[1:1] = colour_steps(
                column, bottom, top, _SHORTEST_BLOCK * patch.width, max(_STEP * gap, _LEAST_STEP)
            )
        spans += [(family, *pair) for pair in itertools.pairwise(rows)]
    colours = np.array([column.colour(bottom, top) for _, bottom, top in spans])
    tones = tone(unclipped(colours) * gain)
    names: dict[int, str] = {}
    for family in dict.fromkeys(span[0] for span in spans):
        members = [index for index, span in enumerate(spans) if span[0] == family]
        drift = _OVEREXPOSED_DRIFT if colours[members].max() > OVEREXPOSED else _SHARED_DRIFT
        names |= zip(members, _tell_apart(tones[members], family, palette, drift), strict=True)
    runs: list[Run] = []
    for index, (_, bottom, top) in enumerate(spans):
        if palette.distance_to(names[index], tones[index]) > SAME_BLOCK:
            raise NotSure(Reason.UNKNOWN_COLOUR, names[index])
        if runs and runs[-1].name == names[index]:
            bottom = runs.pop().bottom
        runs.append(Run(names[index], bottom, top))
    return runs


def colour_steps(
    column: Column, bottom: float, top: float, shortest: float, least: float
) -> list[float]:
    """The rows between `bottom` and `top`, bottom up, at which the colour steps by at least
    `least`.
    """
    rows = column.rows(bottom, top)
    tones = tone(unclipped(median(column.strip[rows].swapaxes(0, 1))))
    reach = max(2, round(shortest))
    if len(tones) <= 2 * reach:
        return []
    sums = np.cumsum(
        np.stack(differences(tones, tones[len(tones) // 2], fine=True), axis=1), axis=0
    )
    steps = (
        np.linalg.norm(sums[2 * reach :] - 2 * sums[reach:-reach] + sums[: -2 * reach], axis=1)
        / reach
    )
    found = []
    while steps.max() >= least:
        best = int(steps.argmax())
        found.append(float(column.first + rows.start + best + reach + 1))
        steps[max(0, best - reach) : best + reach + 1] = 0
    return sorted(found, reverse=True)


def _tell_apart(tones: Array, family: tuple[str, ...], palette: Palette, drift: float) -> list[str]:
    """Name faces of one family together, since the light shifts all their hues alike."""
    if len(family) == 1:
        return [family[0]] * len(tones)
    costs = np.empty((len(_DRIFTS), len(tones), len(family)))
    for index, name in enumerate(family):
        hue, saturation, brightness = differences(
            tones[:, None], palette.tones[name][None], fine=True
        )
        costs[..., index] = ((hue - _DRIFTS * drift) ** 2 + saturation**2 + brightness**2).min(
            2
        ) / 2
    least = costs.min(2, keepdims=True)
    totals = (costs - least + least.sum(1, keepdims=True) + _DRIFTS**2 / 2).min(0)
    for face in totals:
        best, second = np.argsort(face)[:2]
        if face[second] - face[best] < _MARGIN:
            raise NotSure(Reason.ALIKE_COLOURS, family[best], family[second])
    return [family[best] for best in totals.argmin(1)]
