// Top-down scenes, drawn from a game's axes and reward rules. Forward is up, and the game's second
// axis runs left.

import { svgElement } from "../../shared/dom.js";
import { displayName, formatNumber, formatSigned, translate } from "../../shared/translation.js";

const [WIDTH, HEIGHT] = [440, 520];
const [GRASS, ASPHALT, PAINT, GOOD, BAD] = ["#3e6b48", "#3b414c", "#e8ebef", "#58d68d", "#ff6b5e"];

const box = ([x0, y0], [x1, y1], attributes) =>
  svgElement("rect", {
    x: Math.min(x0, x1),
    y: Math.min(y0, y1),
    width: Math.abs(x1 - x0),
    height: Math.abs(y1 - y0),
    ...attributes,
  });
const line = ([x1, y1], [x2, y2], dashes = "") =>
  svgElement("line", {
    x1,
    y1,
    x2,
    y2,
    stroke: PAINT,
    "stroke-width": 2,
    "stroke-dasharray": dashes,
    opacity: 0.6,
  });
const label = ([x, y], text) =>
  svgElement(
    "text",
    {
      x,
      y: y + 5,
      stroke: "#10141b",
      "stroke-width": 4,
      "paint-order": "stroke",
      "stroke-linejoin": "round",
    },
    text,
  );
const zone = (from, to, colour) =>
  box(from, to, { fill: colour, "fill-opacity": 0.25, stroke: colour, "stroke-width": 2, rx: 6 });
const ground = (fill) => box([0, 0], [WIDTH, HEIGHT], { fill });
const tree = ([cx, cy]) =>
  svgElement(
    "g",
    {},
    svgElement("circle", { cx: cx + 3, cy: cy + 3, r: 15, fill: "#2f5538" }),
    svgElement("circle", { cx, cy, r: 14, fill: "#568a5a" }),
  );

function car(fill, [x, y] = [0, 0]) {
  return svgElement(
    "g",
    { transform: `translate(${x} ${y})` },
    box([-10, -18], [14, 24], { fill: "#000", opacity: 0.3, rx: 8 }),
    box([-12, -21], [12, 21], { fill, rx: 8 }),
    svgElement("path", { d: "M-9-4l2-8h14l2 8zM-8 11h16l-1 5h-14z", fill: "#1d2733" }),
    svgElement("path", { d: "M-9-19h4M5-19h4", stroke: "#fff", "stroke-width": 2 }),
  );
}

// The first and last value of an axis at which a rule applies, `spacing` being the gap between
// values.
function span(rule, [name, axis], spacing) {
  const after = (bound, side) => (bound === undefined ? undefined : bound + side * spacing);
  const low = rule.at[name] ?? rule.min[name] ?? after(rule.above[name], 1) ?? axis.min;
  return [low, rule.at[name] ?? rule.max[name] ?? after(rule.below[name], -1) ?? axis.max];
}

const range = (low, high, by = 1) =>
  Array.from({ length: Math.round((high - low) / by) + 1 }, (_, index) => low + index * by);

function passing({ axes, rewards }) {
  const [along, across] = Object.entries(axes);
  const lane = WIDTH / (across[1].max - across[1].min + 1);
  const length = (HEIGHT - 80) / (along[1].max - along[1].min);
  const toPixels = (x, y) => [
    (across[1].max + 0.5 - y) * lane,
    HEIGHT - 40 - (x - along[1].min) * length,
  ];
  const parts = [
    ground(ASPHALT),
    ...range(across[1].min, across[1].max).map((y) =>
      line(toPixels(-9, y + 0.5), toPixels(99, y + 0.5), "14 16"),
    ),
  ];
  const labels = [];
  for (const rule of rewards.filter(({ value }) => value).reverse()) {
    const [[x0, x1], [y0, y1]] = [span(rule, along, 1), span(rule, across, 1)];
    const [middle, whole] = [(y0 + y1) / 2, x1 - x0 === along[1].max - along[1].min];
    const corners = whole
      ? [toPixels(-9, y0 - 0.5), toPixels(99, y1 + 0.5)]
      : [toPixels(x0 - 0.5, y0 - 0.5), toPixels(x1 + 0.5, y1 + 0.5)];
    if (whole && rule.value < 0) {
      parts.push(box(...corners, { fill: GRASS, stroke: PAINT, "stroke-width": 3 }));
      parts.push(
        ...[60, 170, 350, 460].map((y) =>
          tree([toPixels(0, y0 === across[1].min ? y0 + 0.4 : y1)[0], y]),
        ),
      );
    } else {
      parts.push(zone(...corners, rule.value < 0 ? BAD : GOOD));
    }
    if (!whole && rule.value < 0) {
      parts.push(
        ...range(y0, y1).map((y, index) =>
          car(["#8fa3bd", "#c9d0d9", "#7286a3"][index % 3], toPixels(index % 2 ? x1 : x0, y)),
        ),
      );
    }
    labels.push(
      label(
        whole ? [toPixels(0, middle)[0], HEIGHT / 2] : toPixels((x0 + x1) / 2, middle),
        formatSigned(rule.value),
      ),
    );
  }
  return { parts: [...parts, ...labels], pose: ([x, y]) => [...toPixels(x, y), 0] };
}

function turning({ axes, rewards }) {
  const [angle, speed] = Object.entries(axes);
  const centre = [WIDTH / 2, HEIGHT - 170];
  const degrees = (value) => (-90 * value) / angle[1].max;
  const toPixels = (value, radius, side = 1) => {
    const turn = (degrees(value) * Math.PI) / 180;
    return [centre[0] + radius * Math.sin(turn), centre[1] - side * radius * Math.cos(turn)];
  };
  const radius = (value) => 30 + (160 * value) / speed[1].max;
  const [cx, cy] = centre;
  const parts = [
    ground(GRASS),
    ...[
      [40, 50],
      [110, 95],
      [395, 60],
      [335, 105],
      [50, 475],
      [390, 480],
    ].map(tree),
    box([cx - 50, 0], [cx + 50, HEIGHT], { fill: ASPHALT }),
    box([0, cy - 50], [WIDTH, cy + 50], { fill: ASPHALT }),
    svgElement("path", { d: `M${cx - 215} ${cy}a215 215 0 0 1 430 0z`, fill: ASPHALT }),
    line([cx, cy + 55], [cx, HEIGHT], "14 16"),
    line([cx, 0], [cx, cy - 215], "14 16"),
  ];
  for (const value of range(speed[1].min, speed[1].max).filter(
    (value) => value && value % 2 === 0,
  )) {
    const r = radius(value);
    parts.push(
      svgElement("path", {
        d: `M${cx - r} ${cy}a${r} ${r} 0 0 1 ${2 * r} 0`,
        fill: "none",
        stroke: PAINT,
        opacity: 0.35,
        "stroke-dasharray": "4 6",
      }),
    );
    parts.push(label(toPixels(angle[1].min / 2, r), translate("road_speed", { speed: value })));
  }
  for (const rule of rewards.filter(({ value }) => value)) {
    const side = Math.sign(span(rule, angle, 0.5)[0]) || 1;
    parts.push(
      zone([cx - side * 12, cy - 15], [cx - side * 216, cy + 44], GOOD),
      label([cx - side * 120, cy + 30], translate("road_turn", { gain: formatSigned(rule.value) })),
    );
  }
  return {
    parts,
    pose: ([turned, speed]) => [...toPixels(turned, radius(speed)), degrees(turned)],
  };
}

function parking({ axes, rewards }) {
  const [along, across] = Object.entries(axes);
  const [length, lane] = [
    (HEIGHT - 110) / (along[1].max - along[1].min),
    300 / (across[1].max - across[1].min),
  ];
  const toPixels = (x, y) => [
    70 + (across[1].max - y) * lane,
    HEIGHT - 55 - (x - along[1].min) * length,
  ];
  const parts = [
    ground(GRASS),
    box([36, 12], [WIDTH - 36, HEIGHT], {
      fill: ASPHALT,
      stroke: "#9aa3ae",
      "stroke-width": 6,
      rx: 10,
    }),
  ];
  parts.push(...[90, 230, 370].flatMap((y) => [tree([14, y]), tree([WIDTH - 14, y + 60])]));
  for (const rule of [...rewards].reverse()) {
    const [[x0, x1], [y0, y1]] = [span(rule, along, 1), span(rule, across, 0.2)];
    for (const x of range(x0, x1)) {
      const [[left, y], [right]] = [toPixels(x, y1), toPixels(x, y0)];
      const corners = [
        [left - 20, y - length / 2 + 3],
        [right + 20, y + length / 2 - 3],
      ];
      parts.push(box(...corners, { fill: ASPHALT }), zone(...corners, rule.value < 0 ? BAD : GOOD));
      parts.push(
        label([(left + right) / 2, y - 10], translate("road_parking")),
        label([(left + right) / 2, y + 10], formatSigned(rule.value)),
      );
    }
  }
  for (const x of range(along[1].min, along[1].max - 1)) {
    for (const y of range(across[1].min, across[1].max - 0.2, 0.2)) {
      const [cx, cy] = toPixels(x, y);
      parts.push(svgElement("circle", { cx, cy, r: 1.5, fill: PAINT, opacity: 0.4 }));
    }
  }
  return { parts, pose: ([x, y]) => [...toPixels(x, y), 0] };
}

// Gives the picture, and `follow`, which drives the car to the end of a trail of states.
export function drawScene(drive) {
  const { parts, pose } = { passing, turning, parking }[drive.scene](drive);
  const track = svgElement("polyline", {
    fill: "none",
    stroke: "#f5c926",
    "stroke-width": 3,
    "stroke-dasharray": "1 8",
    "stroke-linecap": "round",
  });
  const ours = svgElement("g", { class: "car" }, car("#f5c926"));
  const picture = svgElement(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
    ...parts,
    track,
    ours,
  );
  function follow(trail) {
    const [x, y, turn] = pose(trail.at(-1));
    ours.style.transform = `translate(${x}px, ${y}px) rotate(${turn}deg)`;
    track.setAttribute("points", trail.map((state) => pose(state).slice(0, 2)).join(" "));
    const where = Object.keys(drive.axes).map(
      (name, index) => `${displayName(name)} ${formatNumber(trail.at(-1)[index])}`,
    );
    picture.ariaLabel = translate("road", {
      scene: displayName(drive.scene),
      place: where.join(", "),
    });
  }
  follow(drive.trail);
  return { picture, follow };
}
