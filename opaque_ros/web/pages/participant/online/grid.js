// A grid game of one or two axes. It is drawn at a phone's width, so that its labels can be read on
// one.

import { element, svgElement } from "../../shared/dom.js";
import { displayName, formatNumber, formatSigned, translate } from "../../shared/translation.js";

const WIDTH = 328;
const [LARGEST_CELL, LOWEST_LINE, TALLEST] = [48, 32, 240];
const [LEFT, RIGHT, TOP, BOTTOM] = [48, 14, 8, 42];
// Pixels that a label takes for each character and each line.
const [CHARACTER, LINE] = [9, 15];
const [EMPTY, GOOD, BAD, TEAM] = ["#1a202b", "#1f5138", "#6b2a27", "#f5c926"];

const label = (x, y, text, attributes = {}) =>
  svgElement("text", { x, y, "dominant-baseline": "central", ...attributes }, text);
const rewardLabels = ({ gain, final }) =>
  [gain && formatSigned(gain), final && `★${formatSigned(final)}`].filter(Boolean);

// A cell's index along each axis. Cells are numbered with the last axis running fastest.
function indicesAt({ ticks }, cellIndex) {
  const [first, second] = Object.keys(ticks);
  const count = ticks[second]?.length ?? 1;
  return {
    [first]: Math.floor(cellIndex / count),
    ...(second ? { [second]: cellIndex % count } : {}),
  };
}

// The cells' size in pixels, and functions from indices to the centres of columns, rows and cells.
function layoutOf(grid) {
  const [columns, rows] = [grid.across, grid.up].map((axis) => grid.ticks[axis]?.length ?? 1);
  const room = WIDTH - RIGHT - (grid.up ? LEFT : RIGHT);
  const cell = Math.min(LARGEST_CELL, room / columns, TALLEST / rows);
  const [cellWidth, cellHeight] = [
    grid.across ? cell : LARGEST_CELL,
    grid.up ? cell : Math.max(cell, LOWEST_LINE),
  ];
  const [width, height] = [columns * cellWidth, rows * cellHeight];
  const left = WIDTH - RIGHT - (room + width) / 2;
  const along = (axis, count, index = 0) =>
    (grid.reversed.includes(axis) ? count - 1 - index : index) + 0.5;
  const x = (index) => left + along(grid.across, columns, index) * cellWidth;
  const y = (index) => height - along(grid.up, rows, index) * cellHeight;
  const centre = (cellIndex) => [
    x(indicesAt(grid, cellIndex)[grid.across]),
    y(indicesAt(grid, cellIndex)[grid.up]),
  ];
  return {
    wide: cellWidth,
    tall: cellHeight,
    left,
    width,
    height,
    x,
    y,
    centre,
    places: columns * rows,
  };
}

// Every value of an axis that has room, with its index. Both ends are among them where the count
// allows.
function legibleTicks(values, spacing, size) {
  const minStride = Math.ceil(size / spacing);
  const stride =
    [0, 1, 2].map((more) => minStride + more).find((gap) => (values.length - 1) % gap === 0) ??
    minStride;
  return [...values.entries()].filter(([index]) => index % stride === 0);
}

function drawAxes(
  { ticks, across, up },
  { wide: cellWidth, tall: cellHeight, left, width, height, x, y },
) {
  const labels = [];
  if (across) {
    const longest = Math.max(...ticks[across].map((value) => formatNumber(value).length));
    const shown = legibleTicks(ticks[across], cellWidth, (longest + 1) * CHARACTER);
    labels.push(
      ...shown.map(([index, value]) => label(x(index), height + 12, formatNumber(value))),
    );
    labels.push(label(left + width / 2, height + 32, displayName(across)));
  }
  if (up) {
    labels.push(
      ...legibleTicks(ticks[up], cellHeight, LINE + 4).map(([index, value]) =>
        label(left - 17, y(index), formatNumber(value)),
      ),
    );
    labels.push(label(-height / 2, left - 41, displayName(up), { transform: "rotate(-90)" }));
  }
  return labels;
}

// The rewards written on their cells, or null if any two would overlap.
function drawRewardLabels({ paying }, { centre }) {
  const boxes = paying.map((cell) => {
    const [lines, [x, y]] = [rewardLabels(cell), centre(cell.place)];
    return {
      lines,
      x,
      y,
      width: Math.max(...lines.map(({ length }) => length)) * CHARACTER,
      height: lines.length * LINE,
    };
  });
  const overlap = (first, other) =>
    2 * Math.abs(first.x - other.x) < first.width + other.width &&
    2 * Math.abs(first.y - other.y) < first.height + other.height;
  if (boxes.some((first, index) => boxes.slice(0, index).some((other) => overlap(first, other))))
    return null;
  return boxes.flatMap(({ lines, x, y }) =>
    lines.map((text, index) =>
      label(x, y + (index - (lines.length - 1) / 2) * LINE, text, { class: "figure" }),
    ),
  );
}

// Where these cells are: as ranges if they fill a rectangle, and otherwise one by one.
function describeCells(grid, cells) {
  const spans = Object.entries(grid.ticks).map(([axis, values]) => {
    const indices = cells.map(({ place: cellIndex }) => indicesAt(grid, cellIndex)[axis]);
    const [low, high] = [Math.min(...indices), Math.max(...indices)];
    return {
      axis: displayName(axis),
      low: formatNumber(values[low]),
      high: formatNumber(values[high]),
      count: high - low + 1,
    };
  });
  if (spans.reduce((area, { count }) => area * count, 1) > cells.length)
    return cells.map((cell) => describeCells(grid, [cell])).join("; ");
  return spans
    .map((span) => (span.count > 1 ? translate("grid_range", span) : `${span.axis} = ${span.low}`))
    .join(", ");
}

// The rewards as a list, for a grid too fine to hold them.
function drawLegend(grid) {
  const groups = new Map();
  for (const cell of grid.paying) {
    const figures = rewardLabels(cell).join(" ");
    groups.set(figures, [...(groups.get(figures) ?? []), cell]);
  }
  return element(
    "ul",
    "legend",
    ...[...groups].map(([figures, cells]) =>
      element("li", "", element("strong", "", figures), `: ${describeCells(grid, cells)}`),
    ),
  );
}

// Gives the picture and, if it needs one, its legend.
export function drawGrid({ grid, state }) {
  const layout = layoutOf(grid);
  const { wide: cellWidth, tall: cellHeight, height, centre, places: cellCount } = layout;
  const paying = new Map(grid.paying.map((cell) => [cell.place, cell]));
  const cells = Array.from({ length: cellCount }, (_, cellIndex) => {
    const [[x, y], { gain = 0, final = 0 }] = [centre(cellIndex), paying.get(cellIndex) ?? {}];
    const fill = [BAD, EMPTY, GOOD][Math.sign(gain + final) + 1];
    return svgElement("rect", {
      x: x - cellWidth / 2,
      y: y - cellHeight / 2,
      width: cellWidth,
      height: cellHeight,
      fill,
      stroke: "#59657a",
    });
  });
  const [cx, cy] = centre(grid.trail.at(-1));
  const radius = 0.42 * Math.min(cellWidth, cellHeight);
  const track = svgElement("polyline", {
    points: grid.trail.map(centre).join(" "),
    fill: "none",
    stroke: TEAM,
    "stroke-width": 2,
    opacity: 0.6,
  });
  const team = svgElement("circle", {
    class: "team",
    cx,
    cy,
    r: radius,
    fill: TEAM,
    "fill-opacity": 0.25,
    stroke: TEAM,
    "stroke-width": 3,
  });
  const figures = drawRewardLabels(grid, layout);
  const frame = {
    class: "grid",
    viewBox: `0 ${-TOP} ${WIDTH} ${TOP + height + (grid.across ? BOTTOM : TOP)}`,
    role: "img",
  };
  const parts = [...cells, track, ...(figures ?? []), team, ...drawAxes(grid, layout)];
  const picture = svgElement(
    "svg",
    { ...frame, "aria-label": translate("grid", { place: state }) },
    ...parts,
  );
  return figures ? [picture] : [picture, drawLegend(grid)];
}
