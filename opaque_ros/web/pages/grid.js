// A grid game of one or two axes. The first runs right and the second up, as on a chart.

import { number, shape, signed } from "./dom.js";
import { named, say } from "./words.js";

const [CELL, MARGIN] = [48, 68];
const [EMPTY, GOOD, BAD, TEAM] = ["#1a202b", "#1f5138", "#6b2a27", "#f5c926"];
// Fewer cells than this are drawn no larger.
const NARROWEST = 7;
// Past this many cells across, the labels of a line would be too small to read.
const WIDEST_LINE = 11;

const label = (x, y, text, attributes = {}) => shape("text", { x, y, "dominant-baseline": "central", ...attributes }, text);

// The axes as they are drawn, the horizontal first. A long line stands upright, where a phone has room for it.
function axesOf({ ticks }) {
  const [first, second] = Object.entries(ticks);
  const none = ["", [null]];
  return second ? [first, second] : first[1].length > WIDEST_LINE ? [none, first] : [first, none];
}

export function drawGrid({ grid, state }) {
  const [[across, columns], [up, rows]] = axesOf(grid);
  const [width, height] = [columns.length * CELL, rows.length * CELL];
  const centre = (place) => [(Math.floor(place / rows.length) + 0.5) * CELL, height - ((place % rows.length) + 0.5) * CELL];
  const paying = new Map(grid.paying.map((cell) => [cell.place, cell]));
  const cells = Array.from({ length: columns.length * rows.length }, (_, place) => {
    const [[x, y], { gain = 0, final = 0 }] = [centre(place), paying.get(place) ?? {}];
    const fill = [BAD, EMPTY, GOOD][Math.sign(gain + final) + 1];
    return shape("rect", { x: x - CELL / 2, y: y - CELL / 2, width: CELL, height: CELL, fill, stroke: "#59657a" });
  });
  const figures = grid.paying.flatMap(({ place, gain, final }) => {
    const [[x, y], lines] = [centre(place), [gain && signed(gain), final && `★${signed(final)}`].filter(Boolean)];
    return lines.map((text, at) => label(x, y + (at - (lines.length - 1) / 2) * CELL * 0.4, text));
  });
  const tick = (value) => (value === null ? "" : number(value));
  const ticks = [
    ...columns.map((value, at) => label((at + 0.5) * CELL, height + MARGIN * 0.3, tick(value))),
    ...rows.map((value, at) => label(-MARGIN * 0.35, height - (at + 0.5) * CELL, tick(value))),
    label(width / 2, height + MARGIN * 0.75, named(across)),
    label(-height / 2, -MARGIN * 0.8, named(up), { transform: "rotate(-90)" }),
  ];
  const [cx, cy] = centre(grid.trail.at(-1));
  const track = shape("polyline", { points: grid.trail.map(centre).join(" "), fill: "none", stroke: TEAM, "stroke-width": 3, opacity: 0.6 });
  const team = shape("circle", { class: "team", cx, cy, r: CELL * 0.42, fill: TEAM, "fill-opacity": 0.25, stroke: TEAM, "stroke-width": 4 });
  const spare = Math.max(0, NARROWEST * CELL - width) / 2;
  const left = (up ? MARGIN : 2) + spare;
  const frame = { viewBox: `${-left} -2 ${left + width + spare + 2} ${height + MARGIN}`, role: "img" };
  return shape("svg", { ...frame, "aria-label": say("grid", { place: state }) }, ...cells, track, team, ...figures, ...ticks);
}
