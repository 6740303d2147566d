// Draws the score display. The server sends the whole state each time, so a reload loses nothing.

import { ask, byId, number, showCamera, signed } from "./dom.js";
import { drawForm } from "./forms.js";
import { drawBanner, drawScoreboard, follow, total } from "./scoreboard.js";
import "./taps.js";

const WAIT = "Please keep your hands clear, and wait for the operator.";

// The banner's mood, headline and detail.
function announce({ trial, fault, gains, page }) {
  if (fault) return ["paused", "Paused", `${fault} ${WAIT}`];
  if (page && !page.playing && trial?.pause?.cause !== "store") return ["", page.title, ""];
  if (page && ["idle", "finished"].includes(trial?.phase) && !trial.pause) return ["", page.title, "It will start shortly."];
  if (!trial || (trial.phase === "idle" && !trial.pause)) return ["", "Get ready", "The next tower will start shortly."];
  if (trial.pause) return ["paused", trial.pause.cause === "stopped" ? "Stopped" : "Paused", `${trial.pause.detail} ${WAIT}`];
  if (trial.asked) return ["robot", `The robot picks ${trial.asked}`, `Put its ${trial.asked} block on the tower.`];
  switch (trial.phase) {
    case "clearing": return ["", "Clear the table", "The tower starts when its place is empty."];
    case "person": return ["person", "Your turn", "Stack one block. The robot has already chosen."];
    case "choosing": return ["robot", "The robot is choosing", "Please wait before you stack."];
    case "guessing":
    case "finished": return ["", "Tower complete", `Together you scored ${number(total(gains))}.`];
    default: return ["robot", "Robot’s turn", "Please keep your hands clear."];
  }
}

function rulesOf({ match, mismatch, large }) {
  return `Same ${signed(match)} · different ${signed(mismatch)} · each large block ${signed(large)}`;
}

// A form is drawn once for each ticket, so that a pause does not wipe what was typed.
let formShown = "";
function drawPage(page) {
  const form = page && !page.playing;
  byId("bench").hidden = Boolean(form);
  byId("sheet").hidden = !form;
  if (!form || formShown === JSON.stringify(page)) return;
  formShown = JSON.stringify(page);
  const send = (answers) => ask("/sheet", { method: "POST", body: JSON.stringify({ ticket: page.ticket, answers }) });
  byId("sheet").replaceChildren(drawForm(page, send));
}

function draw(screen) {
  const { trial } = screen;
  drawBanner(announce(screen));
  drawPage(screen.page);
  if (!trial) return;
  const round = trial.rounds.length + 1;
  byId("progress").textContent = round <= trial.steps && !byId("bench").hidden ? `Round ${round} of ${trial.steps}` : "";
  byId("rules").textContent = trial.rewards ? rulesOf(trial.rewards) : "";
  drawScoreboard(trial, screen.gains);
}

follow(draw, () => drawBanner(["paused", "Not connected", "The display has lost its server. It will reconnect by itself."]));
showCamera(byId("camera"), () => fetch("/camera.jpg"));
