// Draws the score display. The server sends the whole state each time, so a reload loses nothing.

import { block } from "./blocks.js";
import { ask, byId, element, number, showCamera, signed } from "./dom.js";
import { drawForm } from "./forms.js";

const SILENCE_MS = 4000;
const HEIGHTS = { small: 2, large: 3 };

const total = (screen) => screen.gains.reduce((sum, gain) => sum + gain, 0);

function stacked(trial) {
  const blocks = trial.rounds.flatMap((round) => [[round.person, "you"], [round.robot, "robot"]]);
  return trial.placed ? [...blocks, [trial.placed, "you"]] : blocks;
}

// The banner's mood, headline and detail.
function announce(screen) {
  const { trial, fault, controls, page } = screen;
  if (fault) return ["paused", "Paused", fault];
  if (page && !page.playing && trial?.pause?.cause !== "store") return ["", page.title, ""];
  if (page && ["idle", "finished"].includes(trial?.phase) && !trial.pause) return ["", page.title, "It will start shortly."];
  if (!trial || (trial.phase === "idle" && !trial.pause)) return ["", "Get ready", "The next tower will start shortly."];
  if (trial.pause) return ["paused", trial.pause.cause === "stopped" ? "Stopped" : "Paused", trial.pause.detail];
  if (trial.asked) {
    const then = controls === "tap" ? ", then tap it below" : "";
    return ["robot", `The robot picks ${trial.asked}`, `Put its ${trial.asked} block on the tower${then}.`];
  }
  if (trial.explanation) {
    const { robot_type: type, guess } = trial.explanation;
    return ["", `The robot was ${type}`, `You guessed ${guess}: ${guess === type ? "right!" : "not this time."}`];
  }
  const how = { pick: "Pick a block below.", tap: "Stack a block, and tap it below." }[controls];
  switch (trial.phase) {
    case "clearing": return ["", "Clear the table", "The tower starts when its place is empty."];
    case "person": return ["person", "Your turn", `${how ?? "Stack one block."} The robot has already chosen.`];
    case "choosing": return ["robot", "The robot is choosing", "Please wait before you stack."];
    case "guessing": return ["person", "Which robot was it?", "Make your guess below."];
    case "finished": return ["", "Tower complete", `Together you scored ${number(total(screen))}.`];
    default: return ["robot", "Robot’s turn", "Please keep your hands clear."];
  }
}

function drawBanner([mood, headline, detail]) {
  byId("banner").dataset.mood = mood;
  byId("turn").textContent = headline;
  byId("detail").textContent = detail;
}

function drawRounds(trial, gains) {
  const rows = Array.from({ length: trial.steps }, (_, index) => {
    const played = trial.rounds[index] ?? (index === trial.rounds.length ? { person: trial.placed } : {});
    const cell = (name, who) => (name ? block(name) : element("span", "quiet block", who));
    const gain = gains[index];
    return element(
      "li", "",
      element("span", "quiet", String(index + 1)), cell(played.person, "you"), cell(played.robot, "robot"),
      element("span", `gain ${gain < 0 ? "down" : "up"}`, gain === undefined ? "" : signed(gain)),
    );
  });
  byId("rounds").replaceChildren(...rows);
  const { match, mismatch, large } = trial.rewards ?? {};
  byId("rules").textContent = trial.rewards
    ? `Same ${signed(match)} · different ${signed(mismatch)} · each large block ${signed(large)}`
    : "";
}

function drawTower(trial) {
  const heights = new Map(trial.blocks.map(({ name, size }) => [name, HEIGHTS[size]]));
  const tallest = 2 * trial.steps * Math.max(...heights.values());
  const blocks = trial.asked ? [...stacked(trial), [trial.asked, "robot", "asked"]] : stacked(trial);
  const rows = blocks.map(([name, who, className = ""]) => {
    const row = element("li", className, block(name), element("span", "quiet", who));
    row.style.height = `${(100 * heights.get(name)) / tallest}%`;
    return row;
  });
  byId("tower").replaceChildren(...rows);
}

function drawAnswer({ explanation }) {
  byId("answer").hidden = !explanation;
  byId("stack").hidden = Boolean(explanation);
  byId("summary").textContent = explanation?.summary ?? "";
  byId("reasons").replaceChildren(...(explanation?.reasons ?? []).map((reason) => element("li", "", reason)));
}

function drawControls({ trial, controls }) {
  const wire = (button, wish, name = "", note = "") => {
    if (note) button.append(element("small", "", note));
    button.onclick = () => {
      for (const choice of byId("choices").children) choice.disabled = true;
      const body = JSON.stringify({ wish, name, tower: trial.tower, height: stacked(trial).length });
      fetch("/press", { method: "POST", body }).catch(() => (drawn = ""));
    };
    return button;
  };
  const plain = (label, wish, className = "") => wire(element("button", className, label), wish);

  let choices = [];
  if (trial.types) {
    choices = Object.entries(trial.types).map(([type, names]) =>
      wire(element("button", "", type), "guess", type, `can lift ${names.join(", ")}`));
  } else if (trial.phase === "finished") {
    choices = [plain("Play again", "again", "primary")];
  } else if (controls !== "guess") {
    choices = trial.blocks.map(({ name, size }) => {
      const button = wire(block(name, "button"), "block", name, size);
      const due = trial.phase === "person" || (controls === "tap" && trial.asked === name);
      button.disabled = !due || Boolean(trial.pause);
      return button;
    });
  }
  const operator = trial.pause ? [plain("Resume", "resume", "primary")] : [];
  if (controls === "pick" && !trial.pause) operator.push(plain("Stop", "stop"));
  else if (trial.phase !== "finished") operator.push(plain("Start over", "again"));
  byId("choices").replaceChildren(...choices);
  byId("operator").replaceChildren(...operator);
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

let drawn = "";
function draw(screen) {
  const { trial, controls } = screen;
  byId("camera-note").textContent = screen.camera_note;
  // Redrawing would take the focus from a button, so only a change of substance does it.
  const substance = JSON.stringify({ ...screen, camera_note: "" });
  if (substance === drawn) return;
  drawn = substance;

  drawBanner(announce(screen));
  drawPage(screen.page);
  byId("score").textContent = number(total(screen));
  byId("controls").hidden = controls === "none";
  byId("view").hidden = controls === "tap" || Boolean(trial?.explanation);
  if (!trial) return;
  const round = trial.rounds.length + 1;
  byId("progress").textContent = round <= trial.steps && !byId("bench").hidden ? `Round ${round} of ${trial.steps}` : "";
  drawRounds(trial, screen.gains);
  drawTower(trial);
  drawAnswer(trial);
  if (controls !== "none") drawControls(screen);
}

function lostContact() {
  drawn = "";
  drawBanner(["paused", "Not connected", "The display has lost its server. It will reconnect by itself."]);
}

let silence = setTimeout(lostContact, SILENCE_MS);
new EventSource("/events").onmessage = ({ data }) => {
  clearTimeout(silence);
  silence = setTimeout(lostContact, SILENCE_MS);
  draw(JSON.parse(data));
};
showCamera(byId("camera"), () => fetch("/camera.jpg"));
