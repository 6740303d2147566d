// The online participant's page. The server decides everything; this only draws the page that it is
// sent.

import pageText from "../../../page-text.js";
import {
  byId,
  element,
  secondsBetween,
  sessionValue,
  sleep,
  untranslated,
} from "../../shared/dom.js";
import { DOUBLE_PRESS_MS, onPress, runOnce } from "../../shared/input.js";
import { drawSteering } from "../../shared/plane.js";
import {
  displayName,
  formatNumber,
  formatSigned,
  setPageText,
  translate,
  translateParts,
} from "../../shared/translation.js";
import { drawForm, drawInstructions, dropOtherDrafts } from "../forms/forms.js";
import { drawParagraphs } from "../forms/markup.js";
import { drawChoice, drawHistory, showBoard } from "./board.js";
import { isReconnecting, requestWithRetry } from "./connection.js";
import { drawScene } from "./road.js";

const ANIMATION_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 750;
// How long the robot's turn is shown before a move that is the only legal one is sent.
const FORCED_MOVE_MS = 900;
const KEYS = new Map([
  ["left", ["ArrowLeft", "←"]],
  ["forward", ["ArrowUp", "↑"]],
  ["right", ["ArrowRight", "→"]],
]);
let shown = null;
let shownAt = 0;
let scene = null;
// The moves chosen and not yet drawn, each with when that was. The first is on its way to the
// server.
const pendingMoves = [];
const resultSeen = sessionValue("result");

function showProblem(text) {
  byId("problem").textContent = text;
  if (text) byId("problem").scrollIntoView({ block: "nearest" });
}

const gameOf = (page) => page?.drive ?? page?.board;
const isSameGame = (first, other) =>
  Boolean(gameOf(first) && gameOf(other)) && first.game === other.game;
const totalOf = ({ moves }) => moves.reduce((sum, { gain }) => sum + gain, 0);
const isForced = (page) => page.playing && gameOf(page).actions.length === 1;
const gameKind = () => (shown.board ? "game" : "drive");
const send = async (reply) =>
  draw(await requestWithRetry("sheet", { ticket: shown.ticket, ...reply }));

const moveNames = (moves) => ({ moves: moves.map(({ action }) => displayName(action)).join(", ") });
const showTooLate = (moves) =>
  showProblem(translate(shown.probing ? "question_first" : `${gameKind()}_over`, moveNames(moves)));

function drawPendingMoves() {
  const [sending, ...waiting] = pendingMoves;
  const notes = [
    sending && translate("sending", moveNames([sending])),
    waiting.length && translate("queued", moveNames(waiting)),
  ];
  byId("queued").textContent = notes.filter(Boolean).join(" ");
  for (const button of byId("moves").querySelectorAll("button"))
    button.classList.toggle("chosen", button.value === sending?.action);
}

async function sendPendingMoves() {
  const startPage = shown;
  while (pendingMoves.length) {
    drawPendingMoves();
    await send({
      move: pendingMoves[0].action,
      seconds: [secondsBetween(shownAt, pendingMoves[0].at)],
    }).catch((error) => {
      showProblem(error.message);
      pendingMoves.length = 0;
    });
    pendingMoves.shift();
    if (pendingMoves.length && !(shown.playing && isSameGame(shown, startPage) && !isForced(shown)))
      showTooLate(pendingMoves.splice(0));
  }
  drawPendingMoves();
}

// Arrow keys in a quick run are played in turn. Any other press before the last one's result is a
// retry, and no move.
function move(action, byArrow = false) {
  const choice = { action, at: performance.now(), byArrow };
  const previous = pendingMoves.at(-1);
  const isInRun = byArrow && previous?.byArrow && choice.at - previous.at < DOUBLE_PRESS_MS;
  if (isForced(shown))
    return showProblem(translate("robots_turn", moveNames([{ action: gameOf(shown).actions[0] }])));
  if (isReconnecting()) return showProblem(translate("not_connected", moveNames([choice])));
  if (!shown.playing) return showTooLate([choice]);
  if (previous && !isInRun) return showProblem(translate("still_sending", moveNames([choice])));
  showProblem("");
  pendingMoves.push(choice);
  drawPendingMoves();
  runOnce(byId("moves"), sendPendingMoves);
}

// Nobody chooses a forced move, so it is sent with no response time.
async function sendForcedMove(page) {
  await sleep(FORCED_MOVE_MS);
  if (shown !== page) return;
  await send({ move: gameOf(page).actions[0] }).catch((error) => showProblem(error.message));
}

function progressText({ board, playing, probing }, { moves, steps }) {
  if (probing) return translate("moves_made", { number: moves.length });
  if (!playing) return translate(`${gameKind()}_complete`);
  return translate(board?.may_end_early ? "move_of_at_most" : "move_of", {
    number: moves.length + 1,
    count: steps,
  });
}

function lastMoveKey({ board }, { forced }) {
  if (board?.hides_points) return "last_unscored";
  return forced ? "last_forced" : `last_${gameKind()}`;
}

function drawDashboard(page) {
  const { drive, board, playing } = page;
  const { moves, actions } = gameOf(page);
  const last = moves.at(-1);
  byId("move").textContent = progressText(page, gameOf(page));
  byId("points").textContent =
    board?.hides_points && (playing || page.probing) ? "?" : formatNumber(totalOf(gameOf(page)));
  const choices =
    last &&
    translate(lastMoveKey(page, last), {
      human: displayName(last.human),
      robot: displayName(last.robot),
      gain: formatSigned(last.gain),
    });
  byId("last").replaceChildren(
    choices ?? (isForced(page) ? "" : translate("choose")),
    " ",
    element("strong", "", last?.outcome && board ? last.outcome : ""),
  );
  byId("moves").hidden = byId("queued").hidden = !playing;
  byId("key").textContent = (playing && board?.picture_key) || "";
  const offered = JSON.stringify([gameKind(), actions, board?.blocks, board?.steering]);
  if (byId("moves").dataset.actions === offered) return;
  byId("moves").dataset.actions = offered;
  const hadFocus = byId("moves").contains(document.activeElement);
  byId("moves").replaceChildren(...drawMoves(page));
  // Through the robot's turn the focus rests on its notice, and so comes back to the buttons.
  if (hadFocus) byId("moves").querySelector("button, .turn")?.focus({ preventScroll: true });
}

function drawMoves(page) {
  const { drive, board } = page;
  const { actions } = gameOf(page);
  if (actions.length === 1) {
    const notice = translate("robots_turn", moveNames([{ action: actions[0] }]));
    return [Object.assign(element("p", "turn", notice), { tabIndex: -1 })];
  }
  if (board && Object.keys(board.steering).length)
    return [drawSteering(board.steering, move, actions)];
  const keys = drive ? KEYS : new Map();
  const keyOrder = (action) => [...keys.keys()].indexOf(action);
  return [...actions]
    .sort((first, other) => keyOrder(first) - keyOrder(other))
    .map((action) => {
      const button = drive
        ? element("button", "", element("b", "", keys.get(action)?.[1] ?? ""), displayName(action))
        : drawChoice(board, action);
      return Object.assign(button, { value: action, onclick: () => move(action) });
    });
}

function drawFooter({ resume_code: code, resumable, shared, ended, instructions }) {
  drawInstructions(instructions);
  // The resume code could be mistaken for the completion code, so the last page hides it, except in
  // a shared browser.
  byId("own-code").hidden = !code || (ended && !shared);
  byId("own-code").replaceChildren(
    ...translateParts("own_code", {
      code: Object.assign(untranslated(code), { id: "resume-code" }),
    }),
  );
  byId("resuming").hidden = !resumable;
  byId("resuming").open = resumable && ended;
  byId("leave").hidden = !shared;
  byId("leave").textContent = translate(ended ? "hand_over" : "start_afresh");
}

// The game that has just ended, as a page with nothing to answer.
function resultPage(page) {
  const points = formatNumber(totalOf(gameOf(page.result)));
  const noForm = {
    heading: "",
    questions: [],
    pictures: [],
    completion: {},
    playing: false,
    probing: false,
    ended: false,
  };
  return {
    ...page,
    ...noForm,
    ...page.result,
    text: translate("game_total", { points }),
    isResult: true,
  };
}

// Every game ends on a result page. Leaving it sends nothing to the server, so this tab remembers
// that it was seen.
function draw(page) {
  setPageText(page.dress);
  dropOtherDrafts(page);
  const result = page.result && `${location.search} ${page.result.game}`;
  if (!result) resultSeen.write(null);
  if (!result || resultSeen.read() === result) return show(page, send);
  return show(resultPage(page), () => {
    resultSeen.write(result);
    return show(page, send);
  });
}

async function show(page, submit) {
  const continues = isSameGame(page, shown);
  const switchesMode = continues && shown.playing !== page.playing;
  [shown, shownAt] = [page, performance.now()];
  byId("progress").value = page.progress;
  document.title = byId("title").textContent = page.title;
  byId("drive").hidden = byId("dashboard").hidden = !gameOf(page);
  byId("form").replaceChildren();
  byId("history").replaceChildren(...(page.board ? drawHistory(page.board) : []));
  drawFooter(page);
  if (!continues) {
    showProblem("");
    scrollTo(0, 0);
    byId("title").focus();
  }
  if (gameOf(page)) byId("goal").replaceChildren(drawParagraphs(gameOf(page).text));
  if (page.drive) {
    if (!continues) byId("scene").replaceChildren((scene = drawScene(page.drive)).picture);
    scene.follow(page.drive.trail);
    drawDashboard(page);
    if (switchesMode && !page.playing) await sleep(ANIMATION_MS);
  } else if (page.board) {
    showBoard(byId("scene"), page.board);
    drawDashboard(page);
  }
  if (!page.playing) byId("form").replaceChildren(drawForm(page, submit));
  // The control that had the focus has gone, between a game's moves and its questions.
  if (switchesMode) byId("side").focus({ preventScroll: !page.heading });
  if (switchesMode && page.playing) showProblem("");
  document.body.dataset.ticket = page.ticket + (page.isResult ? "+result" : "");
  if (isForced(page)) sendForcedMove(page);
}

async function refresh() {
  const before = shown;
  try {
    const page = await requestWithRetry("page");
    if (shown === before && page.ticket !== shown?.ticket) await draw(page);
  } catch (error) {
    if (!shown) byId("title").textContent = translate("cannot_open");
    showProblem(error.message);
  }
}

// Coming back from another tab or another page shows wherever the study now stands. An ending stays
// on screen.
const refreshIfIdle = () =>
  document.hidden || pendingMoves.length || isReconnecting() || shown?.ended || refresh();

byId("resume").onsubmit = (event) => {
  event.preventDefault();
  const resume = async () => {
    await draw(await requestWithRetry("resume", { code: byId("code").value }));
    byId("code").value = "";
  };
  runOnce(event.target.querySelector("button"), resume).catch((error) =>
    showProblem(error.message),
  );
};
onPress(byId("leave"), () =>
  requestWithRetry("leave", {}).then(
    () => location.replace(location.pathname),
    (error) => showProblem(error.message),
  ),
);
addEventListener(
  "secondpress",
  () =>
    shown?.playing &&
    gameOf(shown).moves.length + pendingMoves.length &&
    showProblem(translate("double_click")),
);
addEventListener("keydown", (event) => {
  const action = shown?.drive?.actions.find((name) => KEYS.get(name)?.[0] === event.key);
  // Within a form the arrow keys go through its options.
  if (!action || event.altKey || event.metaKey || event.target.closest("form")) return;
  event.preventDefault();
  if (!event.repeat) move(action, true);
});
addEventListener("pageshow", ({ persisted }) => persisted && refreshIfIdle());
document.addEventListener("visibilitychange", refreshIfIdle);
setPageText(pageText);
document.title = byId("title").textContent = translate("loading");
refresh();
