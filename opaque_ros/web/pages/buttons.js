// The visitors' buttons. Each press says what the page showed, so that the host can tell a stale one.

import { block } from "./blocks.js";
import { byId, element, signed } from "./dom.js";
import { whenPressed } from "./input.js";
import { nextScreen } from "./scoreboard.js";

const MOVING = ["robot", "parking"];

// A trial that has died cannot tell of its own pause, so the display does.
const isHeldUp = ({ visit, fault }) => Boolean(visit.pause || fault);

// Resolves once the screen has changed.
export function press({ trial }, wish, name = "") {
  const height = trial ? 2 * trial.rounds.length + Boolean(trial.placed) : 0;
  const body = JSON.stringify({ wish, name, tower: trial?.tower ?? 0, height });
  // A lost server is told in the banner.
  fetch("/press", { method: "POST", body }).catch(() => {});
  return nextScreen();
}

function wired(button, key, act, note = "") {
  if (note) button.append(element("small", "", note));
  button.dataset.key = key;
  return whenPressed(button, act);
}

const plain = (screen, label, wish, className = "", note = "") =>
  wired(element("button", className, label), label, () => press(screen, wish), note);

function blockButtons(screen, tower) {
  const { controls, visit } = screen;
  return visit.rules.blocks.map(({ name, size }) => {
    const bonus = size === "large" && visit.rules.rewards.large ? signed(visit.rules.rewards.large) : "";
    const button = wired(block(name, "button"), `block ${name}`, () => press(screen, "block", name), bonus);
    const isDue = (tower.phase === "person" && !visit.picked) || (controls === "tap" && tower.asked === name);
    button.disabled = !isDue || isHeldUp(screen);
    return button;
  });
}

function choices(screen, tower) {
  const { controls, visit } = screen;
  if (visit.stage === "opening") {
    const start = plain(screen, "Start", "start", "primary");
    start.disabled = Boolean(visit.remedy?.resumable);
    return [start];
  }
  if (visit.stage === "ending") {
    const done = plain(screen, visit.last ? "Finish" : "Done", "again", visit.offer ? "" : "primary");
    return visit.offer ? [plain(screen, "Play a second tower", "rival", "primary wide", `with a robot ${visit.offer}`), done] : [done];
  }
  if (tower.types) {
    return Object.entries(tower.types).map(([type, names]) =>
      wired(element("button", "", type), `guess ${type}`, () => press(screen, "guess", type), `can lift ${names.join(", ")}`));
  }
  return controls === "guess" || tower.phase === "finished" ? [] : blockButtons(screen, tower);
}

function asides(screen, tower, rules) {
  const { controls, visit } = screen;
  const buttons = [];
  if (visit.remedy?.resumable) {
    buttons.push(wired(element("button", "primary", "Resume"), "resume", () => press(screen, "resume", visit.pause.cause)));
  }
  if (visit.stage === "playing") {
    const undo = plain(screen, "Undo", "undo");
    undo.disabled = !(tower.placed || tower.rounds.length) || isHeldUp(screen);
    if (controls === "tap") buttons.push(undo);
    const toggle = wired(element("button", "", rules.shown ? "Hide rules" : "Rules"), "rules", rules.toggle);
    const needsFreshTable = controls === "pick" && visit.tower && visit.pause && !visit.remedy.resumable;
    const again = plain(screen, "Start over", "again", needsFreshTable ? "primary" : "");
    again.disabled = !visit.tower || MOVING.includes(tower.phase);
    buttons.push(toggle, again);
    if (controls === "pick") buttons.push(Object.assign(plain(screen, "Stop", "stop", "urgent"), { onclick: () => press(screen, "stop") }));
  }
  return buttons;
}

// The focus stays on the button last used, or goes to the first choice, so that Enter alone can play a game.
let focused = "";
byId("controls").addEventListener("focusin", ({ target }) => (focused = target.dataset.key));

export function drawButtons(screen, tower, rules) {
  const isFree = !byId("ending").contains(document.activeElement) && document.activeElement !== byId("opening");
  const isOpen = screen.visit.stage !== "closed";
  byId("choices").replaceChildren(...(isOpen ? choices(screen, tower) : []));
  byId("operator").replaceChildren(...(isOpen ? asides(screen, tower, rules) : []));
  const usable = [...byId("controls").querySelectorAll("button:enabled")];
  const next = usable.find((button) => button.dataset.key === focused) ?? byId("choices").querySelector("button:enabled");
  if (isFree) next?.focus({ preventScroll: true });
}
