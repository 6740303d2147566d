// The visitors' buttons. Each press says what the page showed, so that the server can ignore a
// stale one.

import { blockElement } from "../../shared/blocks.js";
import { byId, element } from "../../shared/dom.js";
import { onPress } from "../../shared/input.js";
import { formatSigned } from "../../shared/translation.js";
import { nextScreen } from "../display/scoreboard.js";
import { aimInWords } from "./ending.js";
import { movesOf } from "./opening.js";

const MOVING = ["robot", "parking"];

// A dead trial node cannot report a pause, so the display's `fault` counts as one.
const isPaused = ({ visit, fault }) => Boolean(visit.pause || fault);

// Resolves once the screen has changed.
export function sendPress({ trial }, button, name = "") {
  const height = trial ? 2 * trial.rounds.length + Boolean(trial.placed) : 0;
  const body = JSON.stringify({ wish: button, name, tower: trial?.tower ?? 0, height });
  // The banner reports a lost connection.
  fetch("/press", { method: "POST", body }).catch(() => {});
  return nextScreen();
}

function bindButton(button, key, action, note = "") {
  if (note) button.append(element("small", "", note));
  button.dataset.key = key;
  return onPress(button, action);
}

const actionButton = (screen, label, action, className = "", note = "") =>
  bindButton(element("button", className, label), label, () => sendPress(screen, action), note);

function blockButtons(screen, tower) {
  const { controls, visit } = screen;
  return visit.rules.blocks.map(({ name, size }) => {
    const bonus =
      size === "large" && visit.rules.rewards.large ? formatSigned(visit.rules.rewards.large) : "";
    const button = bindButton(
      blockElement(name, "button"),
      `block ${name}`,
      () => sendPress(screen, "block", name),
      bonus,
    );
    const isExpected =
      (tower.phase === "person" && !visit.picked) || (controls === "tap" && tower.asked === name);
    button.disabled = !isExpected || isPaused(screen);
    return button;
  });
}

function mainButtons(screen, tower) {
  const { controls, visit } = screen;
  if (visit.stage === "opening") {
    const start = actionButton(screen, "Start", "start", "primary");
    start.disabled = Boolean(visit.remedy?.resumable);
    return [start];
  }
  if (visit.stage === "ending") {
    const done = actionButton(
      screen,
      visit.last ? "Finish" : "Done",
      "again",
      visit.offer ? "" : "primary",
    );
    return visit.offer
      ? [
          actionButton(
            screen,
            `Play a second ${visit.rules.plane ? "game" : "tower"}`,
            "rival",
            "primary wide",
            `with a robot ${aimInWords(visit.offer, visit.rules.plane)}`,
          ),
          done,
        ]
      : [done];
  }
  if (tower.types) {
    return Object.entries(tower.types).map(([type, names]) =>
      bindButton(
        element("button", "", type),
        `guess ${type}`,
        () => sendPress(screen, "guess", type),
        tower.plane ? movesOf(type, tower.types) : `can lift ${names.join(", ")}`,
      ),
    );
  }
  return controls === "guess" || tower.phase === "finished" ? [] : blockButtons(screen, tower);
}

function sideButtons(screen, tower, rules) {
  const { controls, visit } = screen;
  const buttons = [];
  if (visit.remedy?.resumable) {
    buttons.push(
      bindButton(element("button", "primary", "Resume"), "resume", () =>
        sendPress(screen, "resume", visit.pause.cause),
      ),
    );
  }
  if (visit.stage === "playing") {
    const undo = actionButton(screen, "Undo", "undo");
    undo.disabled = !(tower.placed || tower.rounds.length) || isPaused(screen);
    if (controls === "tap") buttons.push(undo);
    const toggle = bindButton(
      element("button", "", rules.shown ? "Hide rules" : "Rules"),
      "rules",
      rules.toggle,
    );
    const needsFreshTable =
      controls === "pick" && visit.tower && visit.pause && !visit.remedy.resumable;
    const again = actionButton(screen, "Start over", "again", needsFreshTable ? "primary" : "");
    again.disabled = !visit.tower || MOVING.includes(tower.phase);
    buttons.push(toggle, again);
    if (controls === "pick")
      buttons.push(
        Object.assign(actionButton(screen, "Stop", "stop", "urgent"), {
          onclick: () => sendPress(screen, "stop"),
        }),
      );
  }
  return buttons;
}

// The focus stays on the button last used, or goes to the first choice, so that Enter alone can
// play a game.
let focused = "";
byId("controls").addEventListener("focusin", ({ target }) => (focused = target.dataset.key));

export function drawButtons(screen, tower, rules) {
  const mayMoveFocus =
    !byId("ending").contains(document.activeElement) && document.activeElement !== byId("opening");
  const isOpen = screen.visit.stage !== "closed";
  byId("choices").replaceChildren(...(isOpen ? mainButtons(screen, tower) : []));
  byId("operator").replaceChildren(...(isOpen ? sideButtons(screen, tower, rules) : []));
  const usable = [...byId("controls").querySelectorAll("button:enabled")];
  const next =
    usable.find((button) => button.dataset.key === focused) ??
    byId("choices").querySelector("button:enabled");
  if (mayMoveFocus) next?.focus({ preventScroll: true });
}
