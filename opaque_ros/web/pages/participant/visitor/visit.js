// The visitors' page: the opening screen, a game in play, and the ending. The host says which is
// due.

import { useColours } from "../../shared/blocks.js";
import { byId } from "../../shared/dom.js";
import { formatNumber, translate } from "../../shared/translation.js";
import {
  drawBanner,
  drawScoreboard,
  setText,
  subscribeToScreen,
  total,
} from "../display/scoreboard.js";
import { drawButtons, sendPress } from "./buttons.js";
import { drawEnding } from "./ending.js";
import { drawOpening, scoringSummary } from "./opening.js";
import { showViews } from "./views.js";

const KEEP_ALIVE_MS = 3000;
const SCALES = [1, 0.94, 0.88, 0.82, 0.76, 0.7, 0.64, 0.58];
const welcome = ({ plane }) =>
  plane
    ? ["", "Steer an arm with a robot", "It may be hiding its type. Can you tell?"]
    : ["", "Build a tower with a robot", "It may be hiding what it can do. Can you tell?"];
const HOW_TO_PLAY = {
  pick: "Pick a block below.",
  tap: "Stack a block, and tap it below.",
  guess: "Stack one block.",
};

let screen = null;
let lastKeepAlive = -Infinity;
const rules = {
  shown: false,
  toggle() {
    rules.shown = !rules.shown;
    draw(screen);
  },
};

const textSections = () => [byId("opening"), byId("ending")];

// This visitor's tower. Until it has started, the trial's state is still that of the last tower.
function towerOf({ trial, visit }) {
  if (trial && visit.tower && trial.tower === visit.tower && trial.phase !== "idle") return trial;
  return { ...visit.rules, phase: "idle", rounds: [], types: null, colours: trial?.colours };
}

function turnBanner({ controls, visit, gains }, tower) {
  if (tower.asked) {
    const then = controls === "tap" ? ", then tap it below" : "";
    return [
      "robot",
      `The robot picks ${tower.asked}`,
      `Put its ${tower.asked} block on the tower${then}.`,
    ];
  }
  if (tower.hesitation)
    return ["paused", translate("bench_hesitating"), translate("bench_hesitating_detail")];
  if (visit.picked) return ["robot", `You picked ${visit.picked}`, "The hand stacks it for you."];
  if (tower.phase === "clearing" && controls !== "pick")
    return ["person", "Clear the table", "The game starts when the tower’s place is empty."];
  if (tower.phase === "person") {
    const task = tower.plane ? "Make your move." : HOW_TO_PLAY[controls];
    return ["person", "Your turn", `The robot has already picked. ${task}`];
  }
  if (["guessing", "finished"].includes(tower.phase)) {
    return [
      "person",
      "Which robot was it?",
      `Together you scored ${formatNumber(total(gains))}. Make your guess below.`,
    ];
  }
  if (tower.placed && tower.plane) return ["robot", "Moving", "The arm makes both moves at once."];
  return tower.placed
    ? ["robot", "Robot’s turn", "Will it match you?"]
    : ["", "Getting ready…", "This takes a moment."];
}

// The banner's mood, headline and detail, and what to do about a pause.
function bannerFor(shown, tower) {
  const { visit, fault } = shown;
  const { pause, stage } = visit;
  if (stage === "closed") return ["", "Thanks for playing", "The demo has ended."];
  if (fault && stage !== "ending")
    return ["paused", "Paused", fault, "Wait a few seconds while it starts again."];
  if (pause && !visit.tower && pause.cause === "node") {
    // The rules can be read while the nodes start.
    return stage === "opening"
      ? welcome(visit.rules)
      : ["", "Getting ready…", pause.detail, visit.remedy.words];
  }
  if (pause)
    return [
      "paused",
      pause.cause === "stopped" ? "Stopped" : "Paused",
      pause.detail,
      visit.remedy.words,
    ];
  if (visit.leaving)
    return ["paused", "Still there?", "Touch the screen, or this goes back to the start."];
  if (stage === "opening") return welcome(visit.rules);
  if (stage === "playing") return turnBanner(shown, tower);
  const { robot_type: type, guess, summary } = visit.endings.at(-1).answer;
  return ["", `${guess === type ? "Yes" : "No"}, it was the ${type} robot`, summary];
}

function draw(shown) {
  const previous = screen?.visit;
  screen = shown;
  const { visit } = shown;
  if (!visit) return drawBanner(["", "Getting ready…", "This takes a moment."]);
  const isNewStage = previous?.stage !== visit.stage;
  if (isNewStage) rules.shown = false;
  const tower = towerOf(shown);
  const [mood, headline, detail, remedy = ""] = bannerFor(shown, tower);
  drawBanner([mood, headline, detail]);
  setText("remedy", visit.notice || remedy);

  const isPlaying = visit.stage === "playing";
  const round = tower.rounds.length + 1;
  byId("progress").textContent =
    isPlaying && !["guessing", "finished"].includes(tower.phase)
      ? `Round ${round} of ${tower.steps}`
      : "";
  byId("opening").hidden = !(visit.stage === "opening" || rules.shown);
  byId("bench").hidden = !isPlaying || rules.shown;
  byId("ending").hidden = isPlaying || visit.stage === "opening";
  byId("view").hidden = shown.controls === "tap";
  byId("rules").textContent = visit.rules.plane ? "" : scoringSummary(visit.rules);
  document.title = welcome(visit.rules)[1];
  useColours(tower.blocks, tower.colours);
  drawOpening(visit.rules);
  drawScoreboard(tower, tower.rounds.length ? shown.gains : []);
  if (visit.endings.length) drawEnding(visit);
  document.body.dataset.stage = visit.stage;
  drawButtons(shown, tower, rules);
  shrinkToFit();
  // A browser remembers how far a hidden section was scrolled.
  if (isNewStage) for (const section of textSections()) section.scrollTop = 0;
}

// A game may have any number of rounds, blocks and types. Its words shrink to fit, and scroll only
// past a limit.
function shrinkToFit() {
  for (const section of textSections()) {
    for (const scale of SCALES) {
      section.style.setProperty("--scale", scale);
      if (section.scrollHeight <= section.clientHeight) break;
    }
  }
}

// Reading, scrolling and pointing show that the visitor is still there.
function keepAlive() {
  if (!screen || (performance.now() - lastKeepAlive < KEEP_ALIVE_MS && !screen.visit?.leaving))
    return;
  lastKeepAlive = performance.now();
  sendPress(screen, "stay");
}

function showDisconnected() {
  if (screen?.visit?.stage === "closed") return;
  drawBanner(["paused", "Not connected", "This page has lost the demo."]);
  setText("remedy", "It reconnects by itself, unless the demo was ended.");
}

for (const kind of ["pointerdown", "keydown", "wheel"])
  addEventListener(kind, keepAlive, { passive: true });
addEventListener(
  "keydown",
  ({ key }) => key === "Escape" && screen?.controls === "pick" && sendPress(screen, "stop"),
);
addEventListener("resize", shrinkToFit);
subscribeToScreen(draw, showDisconnected);
showViews(() => screen?.arm_view);
