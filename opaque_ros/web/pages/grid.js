// A grid game of one or two axes. It is drawn at a phone's width, so that its labels can be read on one.

import { element, number, shape, signed } from "./dom.js";
import { named, say } from "./words.js";

const WIDTH = 328;
const [LARGEST_CELL, LOWEST_LINE, TALLEST] = [48, 32, 240];
const [LEFT, RIGHT, TOP, BOTTOM] = [48, 14, 8, 42];
// What a label takes up, for each of its characters and lines.
const [CHARACTER, LINE] = [9, 15];
const [EMPTY, GOOD, BAD, TEAM] = ["#1a202b", "#1f5138", "#6b2a27", "#f5c926"];

const label = (x, y, text, attributes = {}) => shape("text", { x, y, "dominant-baseline": "central", ...attributes }, text);
const figuresOf = ({ gain, final }) => [gain && signed(gain), final && `★${signed(final)}`].filter(Boolean);

// Each axis's index at a place, which counts through the cells with the last axis running fastest.
function indicesAt({ ticks }, place) {
  const [first, second] = Object.keys(ticks);
  const count = ticks[second]?.length ?? 1;
  return { [first]: Math.floor(place / count), ...(second ? { [second]: place % count } : {}) };
}

// The cells' size, and where the middle of an axis's index and of a place are drawn.
function layoutOf(grid) {
  const [columns, rows] = [grid.across, grid.up].map((axis) => grid.ticks[axis]?.length ?? 1);
  const room = WIDTH - RIGHT - (grid.up ? LEFT : RIGHT);
  const cell = Math.min(LARGEST_CELL, room / columns, TALLEST / rows);
  const [wide, tall] = [grid.across ? cell : LARGEST_CELL, grid.up ? cell : Math.max(cell, LOWEST_LINE)];
  const [width, height] = [columns * wide, rows * tall];
  const left = WIDTH - RIGHT - (room + width) / 2;
  const along = (axis, count, index = 0) => (grid.reversed.includes(axis) ? count - 1 - index : index) + 0.5;
  const x = (index) => left + along(grid.across, columns, index) * wide;
  const y = (index) => height - along(grid.up, rows, index) * tall;
  const centre = (place) => [x(indicesAt(grid, place)[grid.across]), y(indicesAt(grid, place)[grid.up])];
  return { wide, tall, left, width, height, x, y, centre, places: columns * rows };
}

// Every value of an axis that has room, with its index. Both ends are among them where the count allows.
function legibleTicks(values, spacing, size) {
  const least = Math.ceil(size / spacing);
  const every = [0, 1, 2].map((more) => least + more).find((gap) => (values.length - 1) % gap === 0) ?? least;
  return [...values.entries()].filter(([index]) => index % every === 0);
}

function drawAxes({ ticks, across, up }, { wide, tall, left, width, height, x, y }) {
  const labels = [];
  if (across) {
    const longest = Math.max(...ticks[across].map((value) => number(value).length));
    const shown = legibleTicks(ticks[across], wide, (longest + 1) * CHARACTER);
    labels.push(...shown.map(([index, value]) => label(x(index), height + 12, number(value))));
    labels.push(label(left + width / 2, height + 32, named(across)));
  }
  if (up) {
    labels.push(...legibleTicks(ticks[up], tall, LINE + 4).map(([index, value]) => label(left - 17, y(index), number(value))));
    labels.push(label(-height / 2, left - 41, named(up), { transform: "rotate(-90)" }));
  }
  return labels;
}

// Each cell's figures, or null if any two cells' would run into each other.
function drawFigures({ paying }, { centre }) {
  const boxes = paying.map((cell) => {
    const [lines, [x, y]] = [figuresOf(cell), centre(cell.place)];
    return { lines, x, y, width: Math.max(...lines.map(({ length }) => length)) * CHARACTER, height: lines.length * LINE };
  });
  const overlap = (one, other) =>
    2 * Math.abs(one.x - other.x) < one.width + other.width && 2 * Math.abs(one.y - other.y) < one.height + other.height;
  if (boxes.some((one, index) => boxes.slice(0, index).some((other) => overlap(one, other)))) return null;
  return boxes.flatMap(({ lines, x, y }) => lines.map((text, at) => label(x, y + (at - (lines.length - 1) / 2) * LINE, text, { class: "figure" })));
}

// Where these cells are: as ranges if they fill a rectangle, and otherwise one by one.
function inWords(grid, cells) {
  const spans = Object.entries(grid.ticks).map(([axis, values]) => {
    const indices = cells.map(({ place }) => indicesAt(grid, place)[axis]);
    const [low, high] = [Math.min(...indices), Math.max(...indices)];
    return { axis: named(axis), low: number(values[low]), high: number(values[high]), count: high - low + 1 };
  });
  if (spans.reduce((area, { count }) => area * count, 1) > cells.length) return cells.map((cell) => inWords(grid, [cell])).join("; ");
  return spans.map((span) => (span.count > 1 ? say("grid_range", span) : `${span.axis} = ${span.low}`)).join(", ");
}

// The figures as a list, for a grid too fine to hold them.
function drawLegend(grid) {
  const groups = new Map();
  for (const cell of grid.paying) {
    const figures = figuresOf(cell).join(" ");
    groups.set(figures, [...(groups.get(figures) ?? []), cell]);
  }
  return element("ul", "legend", ...[...groups].map(([figures, cells]) => element("li", "", element("strong", "", figures), `: ${inWords(grid, cells)}`)));
}

// Gives the picture and, if it needs one, its legend.
export function drawGrid({ grid, state }) {
  const layout = layoutOf(grid);
  const { wide, tall, height, centre, places } = layout;
  const paying = new Map(grid.paying.map((cell) => [cell.place, cell]));
  const cells = Array.from({ length: places }, (_, place) => {
    const [[x, y], { gain = 0, final = 0 }] = [centre(place), paying.get(place) ?? {}];
    const fill = [BAD, EMPTY, GOOD][Math.sign(gain + final) + 1];
    return shape("rect", { x: x - wide / 2, y: y - tall / 2, width: wide, height: tall, fill, stroke: "#59657a" });
  });
  const [cx, cy] = centre(grid.trail.at(-1));
  const radius = 0.42 * Math.min(wide, tall);
  const track = shape("polyline", { points: grid.trail.map(centre).join(" "), fill: "none", stroke: TEAM, "stroke-width": 2, opacity: 0.6 });
  const team = shape("circle", { class: "team", cx, cy, r: radius, fill: TEAM, "fill-opacity": 0.25, stroke: TEAM, "stroke-width": 3 });
  const figures = drawFigures(grid, layout);
  const frame = { class: "grid", viewBox: `0 ${-TOP} ${WIDTH} ${TOP + height + (grid.across ? BOTTOM : TOP)}`, role: "img" };
  const parts = [...cells, track, ...(figures ?? []), team, ...drawAxes(grid, layout)];
  const picture = shape("svg", { ...frame, "aria-label": say("grid", { place: state }) }, ...parts);
  return figures ? [picture] : [picture, drawLegend(grid)];
}
