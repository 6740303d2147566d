// The online participant's page. The server decides everything; this only draws the page that it is sent.

import dress from "../dress.js";
import { drawBoard, drawChoice, drawHistory } from "./board.js";
import { exchange, isReconnecting } from "./connection.js";
import { byId, element, number, pause, secondsBetween, signed } from "./dom.js";
import { drawForm } from "./forms.js";
import { prose } from "./markup.js";
import { drawScene } from "./road.js";
import { named, say, sayWith, wear } from "./words.js";

const ANIMATION_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 750;
const REDIRECT_MS = 15000;
const KEYS = new Map([["left", ["ArrowLeft", "←"]], ["forward", ["ArrowUp", "↑"]], ["right", ["ArrowRight", "→"]]]);
let shown = null;
let shownAt = 0;
let scene = null;
// The moves chosen and not yet drawn, each with when that was. The first is on its way to the server.
const chosen = [];

function complain(text) {
  byId("problem").textContent = text;
  if (text) byId("problem").scrollIntoView({ block: "nearest" });
}

const gameOf = (page) => page?.drive ?? page?.board;
const noun = () => (shown.board ? "game" : "drive");
const send = async (reply) => draw(await exchange("sheet", { ticket: shown.ticket, ...reply }));

const listed = (moves) => ({ moves: moves.map(({ action }) => named(action)).join(", ") });
const tooLate = (moves) => complain(say(shown.probing ? "question_first" : `${noun()}_over`, listed(moves)));

function drawChosen() {
  byId("queued").textContent = chosen.length > 1 ? say("queued", listed(chosen.slice(1))) : "";
}

async function playChosen() {
  const { title } = shown;
  while (chosen.length) {
    await send({ move: chosen[0].action, seconds: [secondsBetween(shownAt, chosen[0].at)] }).catch((error) => {
      complain(error.message);
      chosen.length = 0;
    });
    chosen.shift();
    if (chosen.length && !(shown.playing && shown.title === title)) tooLate(chosen.splice(0));
    drawChosen();
  }
}

function move(action) {
  const made = { action, at: performance.now() };
  if (isReconnecting()) return complain(say("not_connected", listed([made])));
  if (!shown.playing) return tooLate([made]);
  complain("");
  chosen.push(made);
  drawChosen();
  if (chosen.length === 1) playChosen();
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
  byId("points").textContent = number(moves.reduce((sum, { gain }) => sum + gain, 0));
  byId("last").textContent = last
    ? say(`last_${noun()}`, { human: named(last.human), robot: named(last.robot), gain: signed(last.gain) })
    : say("choose");
  byId("moves").hidden = !playing;
  const offered = JSON.stringify([noun(), actions, board?.blocks]);
  if (byId("moves").dataset.actions === offered) return;
  byId("moves").dataset.actions = offered;
  const keys = drive ? KEYS : new Map();
  const place = (action) => [...keys.keys()].indexOf(action);
  const buttons = [...actions].sort((one, other) => place(one) - place(other)).map((action) => {
    const button = drive ? element("button", "", element("b", "", keys.get(action)?.[1] ?? ""), named(action)) : drawChoice(board, action);
    const onclick = ({ detail }) => (detail < 2 ? move(action) : complain(say("double_click")));
    return Object.assign(button, { value: action, onclick });
  });
  const hadFocus = byId("moves").contains(document.activeElement);
  byId("moves").replaceChildren(...buttons);
  if (hadFocus) buttons[0]?.focus();
}

function drawFooter({ resume_code: code, resumable, shared, ended }) {
  // Beside a completion code it could be taken for one. Only a shared browser forgets an ending, and needs it there.
  byId("own-code").hidden = !code || (ended && !shared);
  byId("own-code").replaceChildren(...sayWith("own_code", { code: Object.assign(element("strong", "", code), { id: "resume-code" }) }));
  byId("resuming").hidden = !resumable;
  byId("resuming").open = resumable && ended;
  byId("leave").hidden = !shared;
  byId("leave").textContent = say(ended ? "hand_over" : "start_afresh");
}

async function draw(page) {
  const continues = gameOf(page) && gameOf(shown) && shown.title === page.title;
  const turns = continues && shown.playing !== page.playing;
  [shown, shownAt] = [page, performance.now()];
  wear(page.dress);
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
    if (continues) await pause(ANIMATION_MS);
  } else if (page.board) {
    byId("scene").replaceChildren(...drawBoard(page.board));
    drawDashboard(page);
  }
  if (!page.playing) byId("form").replaceChildren(drawForm(page, send));
  // The control that had the focus has gone, between a game's moves and its questions.
  if (turns) byId("side").focus({ preventScroll: !page.heading });
  if (turns && page.playing) complain("");
  // A shared browser stays, so that it can be handed over, and so does a preview in its frame.
  if (page.completion.url && !page.shared && top === self) setTimeout(() => location.assign(page.completion.url), REDIRECT_MS);
  document.body.dataset.ticket = page.ticket;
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
  exchange("resume", { code: byId("code").value }).then(draw, (error) => complain(error.message));
};
byId("leave").onclick = () =>
  exchange("leave", {}).then(() => location.replace(location.pathname), (error) => complain(error.message));
addEventListener("keydown", (event) => {
  const action = shown?.drive?.actions.find((name) => KEYS.get(name)?.[0] === event.key);
  // Within a form the arrow keys go through its options.
  if (!action || event.altKey || event.metaKey || event.target.closest("form")) return;
  event.preventDefault();
  if (!event.repeat) move(action);
});
addEventListener("pageshow", ({ persisted }) => persisted && refreshIfIdle());
document.addEventListener("visibilitychange", refreshIfIdle);
wear(dress);
document.title = byId("title").textContent = say("loading");
refresh();
