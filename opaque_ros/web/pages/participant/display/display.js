// Draws the score display. The server sends the whole state each time, so a reload loses nothing.

import { byId, sessionValue } from "../../shared/dom.js";
import { pollImage, request } from "../../shared/http.js";
import {
  displayName,
  formatNumber,
  formatSigned,
  setPageText,
  translate,
} from "../../shared/translation.js";
import { drawForm, drawInstructions, dropOtherDrafts, redrawText } from "../forms/forms.js";
import { drawBanner, drawScoreboard, nextScreen, subscribeToScreen, total } from "./scoreboard.js";

// The words that speak of towers or blocks. A game in a plane has its own for each.
const TOWER_WORDS = ["next", "clear_detail", "person_detail", "robot", "probe", "complete"];
let isInPlane = false;
const say = (key, values) =>
  translate(isInPlane && TOWER_WORDS.includes(key) ? `bench_plane_${key}` : `bench_${key}`, values);

const banner = (mood, key, values) => [mood, say(key, values), say(`${key}_detail`, values)];
const pausedBanner = (key, reason) => [
  "paused",
  translate(key),
  translate("bench_paused_detail", { reason }),
];

// The banner's mood, headline and detail.
function bannerFor({ trial, fault, gains, page }) {
  if (fault) return pausedBanner("bench_paused", fault);
  if (page?.probing && !trial?.pause) return ["person", page.title, say("probe")];
  if (page && !page.playing && !page.probing && trial?.pause?.cause !== "store")
    return ["", page.title, ""];
  if (page?.result && trial?.phase === "finished" && !trial.pause) {
    return [
      "",
      say("complete"),
      `${translate("bench_complete_detail", { points: formatNumber(total(gains)) })} ${say("next")}`,
    ];
  }
  if (page && ["idle", "finished"].includes(trial?.phase) && !trial.pause)
    return ["", page.title, translate("bench_shortly")];
  if (!trial || (trial.phase === "idle" && !trial.pause))
    return ["", translate("bench_ready"), say("next")];
  if (trial.pause)
    return pausedBanner(
      trial.pause.cause === "stopped" ? "bench_stopped" : "bench_paused",
      trial.pause.detail,
    );
  if (trial.hesitation) return banner("paused", "hesitating");
  if (trial.asked) return banner("robot", "picks", { block: displayName(trial.asked) });
  switch (trial.phase) {
    case "clearing":
      return banner("", "clear");
    case "person":
      return banner("person", "person");
    case "asking":
    case "choosing":
      return banner("robot", "choosing");
    case "guessing":
    case "finished":
      return banner("", "complete", { points: formatNumber(total(gains)) });
    default:
      return banner("robot", "robot");
  }
}

function rulesOf({ match, mismatch, large }) {
  return translate("bench_rules", {
    match: formatSigned(match),
    mismatch: formatSigned(mismatch),
    large: formatSigned(large),
  });
}

async function send({ ticket }, reply) {
  const drawn = nextScreen();
  await request("/sheet", { method: "POST", body: JSON.stringify({ ticket, ...reply }) });
  await drawn;
}

// A form is drawn once for each ticket. Under one ticket only its text can change, when a score is
// corrected.
let shown = null;
function drawStudyPage(page) {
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

// A study's screen shows a tower while it is built, and then as the result, but never under a later
// heading.
function showsTower({ trial, page }) {
  if (!trial || !page) return Boolean(trial);
  if (trial.phase === "finished") return Boolean(page.result);
  return trial.phase !== "idle" && (page.playing || page.probing);
}

function drawTower({ trial, page, gains, camera_note: cameraNote }) {
  // A bench with a camera has learnt its blocks' colours.
  byId("view").hidden = !Object.keys(trial.colours).length && !cameraNote;
  byId("scored").textContent =
    trial.phase === "finished" && page?.result ? `${page.result.title} ·` : "";
  byId("rules").textContent = trial.rewards ? rulesOf(trial.rewards) : "";
  drawScoreboard(trial, gains, { you: translate("you"), robot: translate("robot") });
}

function draw(screen) {
  const { trial, page } = screen;
  // A server that has just started knows of no study yet, so the screen stays as it is, in the
  // language that it has.
  if (!trial && !page) return;
  setPageText(page?.dress);
  savedPageText.write(page && { ...page.dress, formatted: {} });
  isInPlane = Boolean(trial?.plane);
  drawBanner(bannerFor(screen));
  if (page) drawStudyPage(page);
  else byId("sheet").hidden = true;
  drawInstructions(page?.instructions ?? "");
  byId("bench").hidden = !showsTower(screen);
  document.body.classList.toggle("beside", !byId("bench").hidden && !byId("sheet").hidden);
  const isInRound =
    showsTower(screen) && byId("sheet").hidden && !["guessing", "finished"].includes(trial.phase);
  byId("progress").textContent = isInRound
    ? translate("bench_round", { number: trial.rounds.length + 1, count: trial.steps })
    : "";
  if (trial) drawTower(screen);
}

const savedPageText = sessionValue("words");
if (savedPageText.read()) setPageText(savedPageText.read());
subscribeToScreen(draw, () => drawBanner(banner("paused", "lost")));
pollImage(byId("camera"), () => fetch("/camera.jpg"));
