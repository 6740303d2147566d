// The online participant's page. The server decides everything; this only draws the page that it is sent.

import { drawHistory, drawState } from "./board.js";
import { exchange, isReconnecting } from "./connection.js";
import { byId, element, number, pause, signed } from "./dom.js";
import { drawForm } from "./forms.js";
import { drawScene } from "./road.js";

const ANIMATION_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 750;
const REDIRECT_MS = 15000;
const KEYS = new Map([["left", ["ArrowLeft", "←"]], ["forward", ["ArrowUp", "↑"]], ["right", ["ArrowRight", "→"]]]);
let shown = null;
let scene = null;
// The moves chosen and not yet drawn. The first is on its way to the server.
const chosen = [];

function complain(text) {
  byId("problem").textContent = text;
  if (text) byId("problem").scrollIntoView({ block: "nearest" });
}

const gameOf = (page) => page?.drive ?? page?.board;
const noun = () => (shown.board ? "game" : "drive");
const send = async (reply) => draw(await exchange("sheet", { ticket: shown.ticket, ...reply }));

function drawChosen() {
  byId("queued").textContent = chosen.length > 1 ? `Next: ${chosen.slice(1).join(", ")}` : "";
}

async function playChosen() {
  const { title } = shown;
  while (chosen.length) {
    await send({ move: chosen[0] }).catch((error) => {
      complain(error.message);
      chosen.length = 0;
    });
    chosen.shift();
    if (chosen.length && !(shown.playing && shown.title === title)) {
      complain(`The ${noun()} was over, so this was not counted: ${chosen.splice(0).join(", ")}.`);
    }
    drawChosen();
  }
}

function move(action) {
  if (isReconnecting()) return complain(`Please wait for the connection. This was not counted: ${action}.`);
  if (!shown.playing) return complain(`The ${noun()} was over, so this was not counted: ${action}.`);
  complain("");
  chosen.push(action);
  drawChosen();
  if (chosen.length === 1) playChosen();
}

function drawDashboard({ drive, board, playing }) {
  const { moves, steps, actions } = drive ?? board;
  const last = moves.at(-1);
  const [partner, ending] = drive ? ["automated driver", "Drive complete"] : ["robot", "Game complete"];
  byId("move").textContent = playing ? `Move ${moves.length + 1} of ${drive ? "" : "at most "}${steps}` : ending;
  byId("points").textContent = number(moves.reduce((sum, { gain }) => sum + gain, 0));
  byId("last").textContent = last
    ? `You chose ${last.human}, and the ${partner} chose ${last.robot}: ${signed(last.gain)}.`
    : "Choose your move.";
  byId("moves").hidden = !playing;
  const offered = JSON.stringify([partner, actions]);
  if (byId("moves").dataset.actions === offered) return;
  byId("moves").dataset.actions = offered;
  const keys = drive ? KEYS : new Map();
  const place = (action) => [...keys.keys()].indexOf(action);
  const buttons = [...actions].sort((one, other) => place(one) - place(other)).map((action) => {
    const button = element("button", "", element("b", "", keys.get(action)?.[1] ?? ""), action);
    const onclick = ({ detail }) => (detail < 2 ? move(action) : complain("A double click counts as one move."));
    return Object.assign(button, { value: action, onclick });
  });
  const hadFocus = byId("moves").contains(document.activeElement);
  byId("moves").replaceChildren(...buttons);
  if (hadFocus) buttons[0]?.focus();
}

function drawFooter({ resume_code: code, resumable, shared, ended }) {
  // Beside a completion code it could be taken for one. Only a shared browser forgets an ending, and needs it there.
  byId("own-code").hidden = !code || (ended && !shared);
  byId("resume-code").textContent = code;
  byId("resuming").hidden = !resumable;
  byId("resuming").open = resumable && ended;
  byId("leave").hidden = !shared;
  byId("leave").textContent = ended ? "Hand over to the next person" : "Not you? Start afresh";
}

async function draw(page) {
  const continues = gameOf(page) && gameOf(shown) && shown.title === page.title;
  shown = page;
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
  if (page.drive) {
    if (!continues) byId("scene").replaceChildren((scene = drawScene(page.drive)).picture);
    byId("goal").textContent = page.drive.text;
    scene.follow(page.drive.trail);
    drawDashboard(page);
    if (continues) await pause(ANIMATION_MS);
  } else if (page.board) {
    byId("goal").textContent = page.board.text;
    byId("scene").replaceChildren(drawState(page.board));
    drawDashboard(page);
  }
  if (!page.playing) byId("form").replaceChildren(drawForm(page, (answers) => send({ answers })));
  // A shared browser stays, so that it can be handed over.
  if (page.completion.url && !page.shared) setTimeout(() => location.assign(page.completion.url), REDIRECT_MS);
  document.body.dataset.ticket = page.ticket;
}

async function refresh() {
  const before = shown;
  try {
    const page = await exchange("page");
    if (shown === before && page.ticket !== shown?.ticket) await draw(page);
  } catch (error) {
    if (!shown) byId("title").textContent = "The study cannot be opened";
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
refresh();
