// Draws the score display. The server sends the whole state each time, so a reload loses nothing.

import { ask, byId, number, showCamera, signed } from "./dom.js";
import { drawForm } from "./forms.js";
import { drawBanner, drawScoreboard, follow, total } from "./scoreboard.js";
import "./taps.js";
import { named, say, wear } from "./words.js";

const told = (mood, key, fills) => [mood, say(`bench_${key}`, fills), say(`bench_${key}_detail`, fills)];
const paused = (key, reason) => ["paused", say(key), say("bench_paused_detail", { reason })];

// The banner's mood, headline and detail.
function announce({ trial, fault, gains, page }) {
  if (fault) return paused("bench_paused", fault);
  if (page?.probing && !trial?.pause) return ["person", page.title, say("bench_probe")];
  if (page && !page.playing && !page.probing && trial?.pause?.cause !== "store") return ["", page.title, ""];
  if (page && ["idle", "finished"].includes(trial?.phase) && !trial.pause) return ["", page.title, say("bench_shortly")];
  if (!trial || (trial.phase === "idle" && !trial.pause)) return ["", say("bench_ready"), say("bench_next")];
  if (trial.pause) return paused(trial.pause.cause === "stopped" ? "bench_stopped" : "bench_paused", trial.pause.detail);
  if (trial.asked) return told("robot", "picks", { block: named(trial.asked) });
  switch (trial.phase) {
    case "clearing": return told("", "clear");
    case "person": return told("person", "person");
    case "asking":
    case "choosing": return told("robot", "choosing");
    case "guessing":
    case "finished": return told("", "complete", { points: number(total(gains)) });
    default: return told("robot", "robot");
  }
}

function rulesOf({ match, mismatch, large }) {
  return say("bench_rules", { match: signed(match), mismatch: signed(mismatch), large: signed(large) });
}

// A form is drawn once for each ticket, so that a pause does not wipe what was typed.
let formShown = "";
function drawPage(page) {
  const form = page && !page.playing;
  byId("bench").hidden = Boolean(form) && !page.probing;
  document.body.classList.toggle("probing", Boolean(page?.probing));
  byId("sheet").hidden = !form;
  if (!form || formShown === JSON.stringify(page)) return;
  formShown = JSON.stringify(page);
  const send = (reply) => ask("/sheet", { method: "POST", body: JSON.stringify({ ticket: page.ticket, ...reply }) });
  byId("sheet").replaceChildren(drawForm(page, send));
  byId("sheet").scrollTo(0, 0);
}

function draw(screen) {
  const { trial } = screen;
  wear(screen.page?.dress);
  drawBanner(announce(screen));
  drawPage(screen.page);
  if (!trial) return;
  // A bench with a camera has learnt its blocks' colours.
  byId("view").hidden = !Object.keys(trial.colours).length && !screen.camera_note;
  const round = trial.rounds.length + 1;
  byId("progress").textContent = round <= trial.steps && byId("sheet").hidden ? say("bench_round", { number: round, count: trial.steps }) : "";
  byId("rules").textContent = trial.rewards ? rulesOf(trial.rewards) : "";
  drawScoreboard(trial, screen.gains, { you: say("you"), robot: say("robot") });
}

follow(draw, () => drawBanner(told("paused", "lost")));
showCamera(byId("camera"), () => fetch("/camera.jpg"));
