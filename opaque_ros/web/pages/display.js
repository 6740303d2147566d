// Draws the score display. The server sends the whole state each time, so a reload loses nothing.

import { ask, byId, number, showCamera, signed, tabMemory } from "./dom.js";
import { drawForm, drawInstructions, dropOtherDrafts, redrawText } from "./forms.js";
import { drawBanner, drawScoreboard, follow, nextScreen, total } from "./scoreboard.js";
import { named, say, wear } from "./words.js";

const told = (mood, key, fills) => [mood, say(`bench_${key}`, fills), say(`bench_${key}_detail`, fills)];
const paused = (key, reason) => ["paused", say(key), say("bench_paused_detail", { reason })];

// The banner's mood, headline and detail.
function announce({ trial, fault, gains, page }) {
  if (fault) return paused("bench_paused", fault);
  if (page?.probing && !trial?.pause) return ["person", page.title, say("bench_probe")];
  if (page && !page.playing && !page.probing && trial?.pause?.cause !== "store") return ["", page.title, ""];
  if (page?.result && trial?.phase === "finished" && !trial.pause) {
    return ["", say("bench_complete"), `${say("bench_complete_detail", { points: number(total(gains)) })} ${say("bench_next")}`];
  }
  if (page && ["idle", "finished"].includes(trial?.phase) && !trial.pause) return ["", page.title, say("bench_shortly")];
  if (!trial || (trial.phase === "idle" && !trial.pause)) return ["", say("bench_ready"), say("bench_next")];
  if (trial.pause) return paused(trial.pause.cause === "stopped" ? "bench_stopped" : "bench_paused", trial.pause.detail);
  if (trial.hesitation) return told("paused", "hesitating");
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

async function send({ ticket }, reply) {
  const drawn = nextScreen();
  await ask("/sheet", { method: "POST", body: JSON.stringify({ ticket, ...reply }) });
  await drawn;
}

// A form is drawn once for each ticket. Under one ticket only its text can change, when a score is corrected.
let shown = null;
function drawSheet(page) {
  const previous = shown;
  shown = page;
  dropOtherDrafts(page);
  byId("sheet").hidden = page.playing;
  if (page.playing) return byId("sheet").replaceChildren();
  if (page.ticket && page.ticket === previous?.ticket) {
    if (page.text !== previous.text) redrawText(byId("sheet").firstChild, page);
  } else if (JSON.stringify(page) !== JSON.stringify(previous)) {
    byId("sheet").replaceChildren(drawForm(page, (reply) => send(page, reply)));
    byId("sheet").scrollTo(0, 0);
  }
}

// A study's screen shows a tower while it is built, and then as the result, but never under a later heading.
function showsTower({ trial, page }) {
  if (!trial || !page) return Boolean(trial);
  if (trial.phase === "finished") return Boolean(page.result);
  return trial.phase !== "idle" && (page.playing || page.probing);
}

function drawTower({ trial, page, gains, camera_note: cameraNote }) {
  // A bench with a camera has learnt its blocks' colours.
  byId("view").hidden = !Object.keys(trial.colours).length && !cameraNote;
  byId("scored").textContent = trial.phase === "finished" && page?.result ? `${page.result.title} ·` : "";
  byId("rules").textContent = trial.rewards ? rulesOf(trial.rewards) : "";
  drawScoreboard(trial, gains, { you: say("you"), robot: say("robot") });
}

function draw(screen) {
  const { trial, page } = screen;
  // A server that has just started knows of no study yet, so the screen stays as it is, in the language that it has.
  if (!trial && !page) return;
  wear(page?.dress);
  lastWords.write(page && { ...page.dress, formatted: {} });
  drawBanner(announce(screen));
  if (page) drawSheet(page);
  else byId("sheet").hidden = true;
  drawInstructions(page?.instructions ?? "");
  byId("bench").hidden = !showsTower(screen);
  document.body.classList.toggle("beside", !byId("bench").hidden && !byId("sheet").hidden);
  const isInRound = showsTower(screen) && byId("sheet").hidden && trial.rounds.length < trial.steps;
  byId("progress").textContent = isInRound ? say("bench_round", { number: trial.rounds.length + 1, count: trial.steps }) : "";
  if (trial) drawTower(screen);
}

const lastWords = tabMemory("words");
if (lastWords.read()) wear(lastWords.read());
follow(draw, () => drawBanner(told("paused", "lost")));
showCamera(byId("camera"), () => fetch("/camera.jpg"));
