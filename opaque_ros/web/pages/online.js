// The online participant's page. The server decides everything; this only draws the page that it is sent.

import dress from "../dress.js";
import { drawBoard, drawChoice, drawHistory, showTop } from "./board.js";
import { exchange, isReconnecting } from "./connection.js";
import { byId, element, number, pause, secondsBetween, signed, tabMemory, verbatim } from "./dom.js";
import { drawForm, drawInstructions, dropOtherDrafts } from "./forms.js";
import { DOUBLE_PRESS_MS, perform, whenPressed } from "./input.js";
import { prose } from "./markup.js";
import { drawScene } from "./road.js";
import { named, say, sayWith, wear } from "./words.js";

const ANIMATION_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 750;
const KEYS = new Map([["left", ["ArrowLeft", "←"]], ["forward", ["ArrowUp", "↑"]], ["right", ["ArrowRight", "→"]]]);
let shown = null;
let shownAt = 0;
let scene = null;
// The moves chosen and not yet drawn, each with when that was. The first is on its way to the server.
const chosen = [];
const resultSeen = tabMemory("result");

function complain(text) {
  byId("problem").textContent = text;
  if (text) byId("problem").scrollIntoView({ block: "nearest" });
}

const gameOf = (page) => page?.drive ?? page?.board;
const isSameGame = (one, other) => Boolean(gameOf(one) && gameOf(other)) && one.game === other.game;
const totalOf = ({ moves }) => moves.reduce((sum, { gain }) => sum + gain, 0);
const noun = () => (shown.board ? "game" : "drive");
const send = async (reply) => draw(await exchange("sheet", { ticket: shown.ticket, ...reply }));

const listed = (moves) => ({ moves: moves.map(({ action }) => named(action)).join(", ") });
const tooLate = (moves) => complain(say(shown.probing ? "question_first" : `${noun()}_over`, listed(moves)));

function drawChosen() {
  const [sending, ...waiting] = chosen;
  const notes = [sending && say("sending", listed([sending])), waiting.length && say("queued", listed(waiting))];
  byId("queued").textContent = notes.filter(Boolean).join(" ");
  for (const button of byId("moves").children) button.classList.toggle("chosen", button.value === sending?.action);
}

async function playChosen() {
  const begun = shown;
  while (chosen.length) {
    drawChosen();
    await send({ move: chosen[0].action, seconds: [secondsBetween(shownAt, chosen[0].at)] }).catch((error) => {
      complain(error.message);
      chosen.length = 0;
    });
    chosen.shift();
    if (chosen.length && !(shown.playing && isSameGame(shown, begun))) tooLate(chosen.splice(0));
  }
  drawChosen();
}

// Arrow keys in a quick run are played in turn. Any other press before the last one's result is a retry, and no move.
function move(action, byArrow = false) {
  const made = { action, at: performance.now(), byArrow };
  const previous = chosen.at(-1);
  const isInRun = byArrow && previous?.byArrow && made.at - previous.at < DOUBLE_PRESS_MS;
  if (isReconnecting()) return complain(say("not_connected", listed([made])));
  if (!shown.playing) return tooLate([made]);
  if (previous && !isInRun) return complain(say("still_sending", listed([made])));
  complain("");
  chosen.push(made);
  drawChosen();
  perform(byId("moves"), playChosen);
}

function standing({ board, playing, probing }, { moves, steps }) {
  if (probing) return say("moves_made", { number: moves.length });
  if (!playing) return say(`${noun()}_complete`);
  return say(board?.may_end_early ? "move_of_at_most" : "move_of", { number: moves.length + 1, count: steps });
}

function drawDashboard(page) {
  const { drive, board, playing } = page;
  const { moves, actions } = gameOf(page);
  const last = moves.at(-1);
  byId("move").textContent = standing(page, gameOf(page));
  byId("points").textContent = number(totalOf(gameOf(page)));
  const choices = last && say(`last_${noun()}`, { human: named(last.human), robot: named(last.robot), gain: signed(last.gain) });
  byId("last").replaceChildren(choices ?? say("choose"), " ", element("strong", "", last?.outcome && board ? last.outcome : ""));
  byId("moves").hidden = byId("queued").hidden = !playing;
  byId("key").hidden = !board?.grid || !playing;
  const offered = JSON.stringify([noun(), actions, board?.blocks]);
  if (byId("moves").dataset.actions === offered) return;
  byId("moves").dataset.actions = offered;
  const keys = drive ? KEYS : new Map();
  const place = (action) => [...keys.keys()].indexOf(action);
  const buttons = [...actions].sort((one, other) => place(one) - place(other)).map((action) => {
    const button = drive ? element("button", "", element("b", "", keys.get(action)?.[1] ?? ""), named(action)) : drawChoice(board, action);
    return Object.assign(button, { value: action, onclick: () => move(action) });
  });
  const hadFocus = byId("moves").contains(document.activeElement);
  byId("moves").replaceChildren(...buttons);
  if (hadFocus) buttons[0]?.focus();
}

function drawFooter({ resume_code: code, resumable, shared, ended, instructions }) {
  drawInstructions(instructions);
  // Beside a completion code it could be taken for one. Only a shared browser forgets an ending, and needs it there.
  byId("own-code").hidden = !code || (ended && !shared);
  byId("own-code").replaceChildren(...sayWith("own_code", { code: Object.assign(verbatim(code), { id: "resume-code" }) }));
  byId("resuming").hidden = !resumable;
  byId("resuming").open = resumable && ended;
  byId("leave").hidden = !shared;
  byId("leave").textContent = say(ended ? "hand_over" : "start_afresh");
}

// The game that has just ended, as a page with nothing to answer.
function resultPage(page) {
  const points = number(totalOf(gameOf(page.result)));
  const bare = { heading: "", questions: [], pictures: [], completion: {}, playing: false, probing: false, ended: false };
  return { ...page, ...bare, ...page.result, text: say("game_total", { points }), isResult: true };
}

// Every game ends on its result. Going on from there tells the server nothing, so only this tab knows of it.
function draw(page) {
  wear(page.dress);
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
  const turns = continues && shown.playing !== page.playing;
  [shown, shownAt] = [page, performance.now()];
  byId("progress").value = page.progress;
  document.title = byId("title").textContent = page.title;
  byId("drive").hidden = byId("dashboard").hidden = !gameOf(page);
  byId("form").replaceChildren();
  byId("history").replaceChildren(...(page.board ? drawHistory(page.board) : []));
  drawFooter(page);
  if (!continues) {
    complain("");
    scrollTo(0, 0);
    byId("title").focus();
  }
  if (gameOf(page)) byId("goal").replaceChildren(prose(gameOf(page).text));
  if (page.drive) {
    if (!continues) byId("scene").replaceChildren((scene = drawScene(page.drive)).picture);
    scene.follow(page.drive.trail);
    drawDashboard(page);
    if (turns && !page.playing) await pause(ANIMATION_MS);
  } else if (page.board) {
    byId("scene").replaceChildren(...drawBoard(page.board));
    showTop(byId("scene"));
    drawDashboard(page);
  }
  if (!page.playing) byId("form").replaceChildren(drawForm(page, submit));
  // The control that had the focus has gone, between a game's moves and its questions.
  if (turns) byId("side").focus({ preventScroll: !page.heading });
  if (turns && page.playing) complain("");
  document.body.dataset.ticket = page.ticket + (page.isResult ? "+result" : "");
}

async function refresh() {
  const before = shown;
  try {
    const page = await exchange("page");
    if (shown === before && page.ticket !== shown?.ticket) await draw(page);
  } catch (error) {
    if (!shown) byId("title").textContent = say("cannot_open");
    complain(error.message);
  }
}

// Coming back from another tab or another page shows wherever the study now stands. An ending stays on screen.
const refreshIfIdle = () => document.hidden || chosen.length || isReconnecting() || shown?.ended || refresh();

byId("resume").onsubmit = (event) => {
  event.preventDefault();
  const resume = async () => {
    await draw(await exchange("resume", { code: byId("code").value }));
    byId("code").value = "";
  };
  perform(event.target.querySelector("button"), resume).catch((error) => complain(error.message));
};
whenPressed(byId("leave"), () =>
  exchange("leave", {}).then(() => location.replace(location.pathname), (error) => complain(error.message)));
addEventListener("secondpress", () => shown?.playing && gameOf(shown).moves.length + chosen.length && complain(say("double_click")));
addEventListener("keydown", (event) => {
  const action = shown?.drive?.actions.find((name) => KEYS.get(name)?.[0] === event.key);
  // Within a form the arrow keys go through its options.
  if (!action || event.altKey || event.metaKey || event.target.closest("form")) return;
  event.preventDefault();
  if (!event.repeat) move(action, true);
});
addEventListener("pageshow", ({ persisted }) => persisted && refreshIfIdle());
document.addEventListener("visibilitychange", refreshIfIdle);
wear(dress);
document.title = byId("title").textContent = say("loading");
refresh();
