// A game's picture, which the server draws, and the control that steers a game in a plane.

import { element, svgElement } from "./dom.js";
import { displayName, translate } from "./translation.js";

const ARROW_KEYS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, 1]],
  ["ArrowDown", [0, -1]],
]);
// A key steers only if some move lies within 45° of it.
const MIN_ALIGNMENT = Math.SQRT1_2 + 1e-9;
// Of the two parts of a direction that is more diagonal than straight.
const MIN_DIAGONAL_PRODUCT = 0.35;
// Keys that go down within this time count as pressed together.
const CHORD_MS = 45;
const [KEY_PX, MIN_KEY_PX, GAP_PX] = [46, 24, 4];
const [MIN_RADIUS_PX, MAX_RADIUS_PX] = [52, 128];
const [ARROW, DOT] = ["M-9-2H1V-7L10 0L1 7V2H-9Z", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"];

// Shows the picture at `uri` in `container`. The last one stays until the new one can be drawn.
export function showPicture(container, uri, altText) {
  const image =
    container.querySelector("img") ?? container.appendChild(element("img", "game-picture"));
  image.alt = altText;
  if (image.src !== uri) image.src = uri;
}

const unit = ([x, y]) => (x || y ? [x / Math.hypot(x, y), y / Math.hypot(x, y)] : [0, 0]);

// The dial's radius and its buttons' size, in pixels, such that no two buttons touch.
function dialSize(directions) {
  const gaps = directions.flatMap(([x, y], index) =>
    directions.slice(index + 1).map(([otherX, otherY]) => Math.hypot(x - otherX, y - otherY)),
  );
  const nearest = Math.min(...gaps);
  const radius = Math.max(MIN_RADIUS_PX, Math.min((KEY_PX + GAP_PX) / nearest, MAX_RADIUS_PX));
  return { radius, key: Math.min(KEY_PX, radius * nearest - GAP_PX) };
}

function dialButton(action, [x, y], radius) {
  const degrees = (-180 * Math.atan2(y, x)) / Math.PI;
  const sign = svgElement("path", { d: x || y ? ARROW : DOT, transform: `rotate(${degrees})` });
  const button = element("button", "", svgElement("svg", { viewBox: "-10 -10 20 20" }, sign));
  button.style.left = `calc(50% + ${x * radius}px)`;
  button.style.top = `calc(50% - ${y * radius}px)`;
  return Object.assign(button, { ariaLabel: displayName(action), title: displayName(action) });
}

// The dial that the arrow keys steer, while it is on screen and enabled.
let latest = null;

// `moves` gives directions as [x, y] by action, with y upward. Any other of the `actions` gets a
// button with its name, as all do if no dial could tell them apart. `onSteer` gets the action, and
// whether it came from the arrow keys.
export function drawSteering(moves, onSteer, actions = Object.keys(moves)) {
  const steered = Object.entries(moves).filter(([action]) => actions.includes(action));
  const directions = new Map(steered.map(([action, move]) => [action, unit(move)]));
  const { radius, key } = dialSize([...directions.values()]);
  const dial = element("div", "dial");
  dial.style.setProperty("--radius", `${radius}px`);
  dial.style.setProperty("--key", `${key}px`);
  const named = element("div", "named");
  for (const action of actions) {
    const isOnDial = directions.has(action) && key >= MIN_KEY_PX;
    const button = isOnDial
      ? dialButton(action, directions.get(action), radius)
      : element("button", "", displayName(action));
    Object.assign(button, { value: action, onclick: () => onSteer(action, false) });
    (isOnDial ? dial : named).append(button);
  }
  const help = element("p", "quiet", translate("steering_help"));
  if ([...directions.values()].some(([x, y]) => Math.abs(x * y) > MIN_DIAGONAL_PRODUCT))
    help.append(" ", translate("steering_diagonal"));
  const control = element("div", "steering", dial, named, help);
  control.setAttribute("role", "group");
  control.setAttribute("aria-label", translate("steering"));
  latest = { control, directions, onSteer };
  return control;
}

const isSteering = () =>
  Boolean(
    latest?.directions.size &&
    latest.control.offsetParent &&
    latest.control.querySelector(":enabled"),
  );

// The arrow keys that are down, and those that make up the next move.
const held = new Set();
let chord = new Set();

function steerByKeys(keys) {
  const pushes = [...keys].map((key) => ARROW_KEYS.get(key));
  const [x, y] = unit(pushes.reduce(([sumX, sumY], [dx, dy]) => [sumX + dx, sumY + dy]));
  const alignment = ([, [moveX, moveY]]) => moveX * x + moveY * y;
  const [best] = [...latest.directions].sort((first, other) => alignment(other) - alignment(first));
  if (alignment(best) >= MIN_ALIGNMENT) latest.onSteer(best[0], true);
}

// A press is one move, however long it is held. Keys that go down together are one diagonal move,
// and the late half of a diagonal is no move of its own.
addEventListener("keydown", (event) => {
  if (!ARROW_KEYS.has(event.key) || !isSteering()) return;
  // Within a form the arrow keys go through its options.
  if (event.altKey || event.metaKey || event.target.closest("form")) return;
  event.preventDefault();
  if (event.repeat) return;
  if (!held.size) {
    const keys = (chord = new Set());
    setTimeout(() => isSteering() && steerByKeys(keys), CHORD_MS);
  }
  chord.add(event.key);
  held.add(event.key);
});
addEventListener("keyup", (event) => held.delete(event.key));
addEventListener("blur", () => held.clear());
