// Draws a game in play, for participants and visitors alike: the banner, the score, and the blocks
// or the plane.

import { blockElement, useColours } from "../../shared/blocks.js";
import { byId, element, sleep } from "../../shared/dom.js";
import { formatNumber, formatSigned, translate } from "../../shared/translation.js";
import { disableSteering, drawPlane } from "./steering.js";

const SILENCE_MS = 4000;
// A press that changes nothing on screen frees its button after this long.
const PRESS_TIMEOUT_MS = 5000;
// The arm hesitates for under a second, but its message must stay for long enough to be read.
const HESITATION_MS = 2500;
const HEIGHTS = { small: 2, large: 3 };
const PLAYERS = { you: "you", robot: "robot" };

export const total = (gains) => gains.reduce((sum, gain) => sum + gain, 0);
export const pointsElement = (gain) =>
  element("span", `gain ${gain < 0 ? "down" : "up"}`, gain === undefined ? "" : formatSigned(gain));

// Setting a live region's text again would have it read out again.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function drawBanner([mood, headline, detail]) {
  byId("banner").dataset.mood = mood;
  setText("turn", headline);
  setText("detail", detail);
}

// `players` holds the words for the two of them.
export function drawScoreboard(trial, gains, players = PLAYERS) {
  byId("score").textContent = formatNumber(total(gains));
  byId("bench").classList.toggle("in-plane", Boolean(trial.plane));
  byId("bench").style.setProperty("--rounds", trial.plane ? "" : trial.steps);
  if (trial.plane) return drawPlane(trial);
  useColours(trial.blocks, trial.colours);
  drawRounds(trial, gains, players);
  drawTower(trial, players);
}

function drawRounds(trial, gains, { you, robot }) {
  const cell = (name, who) =>
    name ? blockElement(name) : element("span", "quiet block blank", who);
  const rows = Array.from({ length: trial.steps }, (_, index) => {
    const played =
      trial.rounds[index] ?? (index === trial.rounds.length ? { person: trial.placed } : {});
    const count = element("span", "quiet", String(index + 1));
    return element(
      "li",
      "",
      count,
      cell(played.person, you),
      cell(played.robot, robot),
      pointsElement(gains[index]),
    );
  });
  byId("rounds").replaceChildren(...rows);
}

function drawTower(trial, { you, robot }) {
  const heights = new Map(trial.blocks.map(({ name, size }) => [name, HEIGHTS[size]]));
  const tallest = 2 * trial.steps * Math.max(...heights.values());
  const blocks = trial.rounds.flatMap((round) => [
    [round.person, you],
    [round.robot, robot],
  ]);
  if (trial.placed) blocks.push([trial.placed, you]);
  if (trial.asked) blocks.push([trial.asked, robot, "asked"]);
  const rows = blocks.map(([name, who, className = ""]) => {
    const row = element("li", className, blockElement(name), element("span", "quiet", who));
    row.style.height = `${(100 * heights.get(name)) / tallest}%`;
    return row;
  });
  byId("tower").replaceChildren(...rows);
}

const screens = new EventTarget();

// Resolves once `subscribeToScreen` has drawn a new state, which is how the result of a press
// arrives.
export function nextScreen() {
  const drawn = new Promise((resolve) =>
    screens.addEventListener("drawn", resolve, { once: true }),
  );
  return Promise.race([drawn, sleep(PRESS_TIMEOUT_MS)]);
}

// Gives a function that keeps a hesitation in each state for a while after its end, if the arm is
// still at work.
function lingeringHesitation() {
  let [hesitation, heardAt] = ["", -Infinity];
  return (screen) => {
    const { trial } = screen;
    if (trial?.hesitation) [hesitation, heardAt] = [trial.hesitation, performance.now()];
    const lingers =
      ["robot", "parking"].includes(trial?.phase) && performance.now() - heardAt < HESITATION_MS;
    return lingers ? { ...screen, trial: { ...trial, hesitation } } : screen;
  };
}

// Calls `draw` with each new state from the server, which repeats it every second, and
// `onDisconnect` when they stop coming. Drawing again would take the focus from a button, so only a
// real change redraws.
export function subscribeToScreen(draw, onDisconnect) {
  const withHesitation = lingeringHesitation();
  let drawn = "";
  const disconnect = () => {
    drawn = "";
    disableSteering();
    onDisconnect();
  };
  let silence = setTimeout(disconnect, SILENCE_MS);
  new EventSource("/events").onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(disconnect, SILENCE_MS);
    const screen = withHesitation(JSON.parse(data));
    const signature = JSON.stringify({ ...screen, camera_note: "" });
    if (signature !== drawn) {
      drawn = signature;
      draw(screen);
      screens.dispatchEvent(new Event("drawn"));
    }
    setText(
      "camera-note",
      screen.camera_note && translate("bench_camera_note", { reason: screen.camera_note }),
    );
  };
}
