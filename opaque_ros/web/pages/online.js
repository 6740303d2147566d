// The online participant's page. The server decides everything; this only draws the page that it is sent.

import { ask, byId, element, number, signed } from "./dom.js";
import { drawForm } from "./forms.js";
import { drawScene } from "./road.js";

const ANIMATION_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 750;
const REDIRECT_MS = 15000;
const KEYS = new Map([["left", ["ArrowLeft", "←"]], ["forward", ["ArrowUp", "↑"]], ["right", ["ArrowRight", "→"]]]);
let shown = null;
let scene = null;
let busy = false;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function send(reply) {
  const body = JSON.stringify({ ticket: shown.ticket, ...reply });
  await draw(await (await ask(`/sheet${location.search}`, { method: "POST", body })).json());
}

async function move(action) {
  if (busy) return;
  busy = true;
  byId("problem").textContent = "";
  await send({ move: action }).catch((error) => (byId("problem").textContent = `${error.message} Please try again.`));
  busy = false;
}

function drawDashboard({ drive, playing }) {
  const { moves, steps, actions } = drive;
  const last = moves.at(-1);
  byId("move").textContent = playing ? `Move ${moves.length + 1} of ${steps}` : "Drive complete";
  byId("points").textContent = number(moves.reduce((sum, { gain }) => sum + gain, 0));
  byId("last").textContent = last
    ? `You chose ${last.human}, and the automated driver chose ${last.robot}: ${signed(last.gain)}.`
    : "Choose your move.";
  byId("moves").hidden = !playing;
  if (byId("moves").dataset.actions === String(actions)) return;
  byId("moves").dataset.actions = actions;
  const place = (action) => [...KEYS.keys()].indexOf(action);
  const buttons = [...actions].sort((one, other) => place(one) - place(other)).map((action) => {
    const button = element("button", "", element("b", "", KEYS.get(action)?.[1] ?? ""), action);
    // The second click of a double click is not a second move.
    return Object.assign(button, { value: action, onclick: ({ detail }) => detail < 2 && move(action) });
  });
  byId("moves").replaceChildren(...buttons);
}

async function draw(page) {
  const continues = page.drive && shown?.drive && shown.title === page.title;
  shown = page;
  byId("progress").value = page.progress;
  document.title = byId("title").textContent = page.title;
  byId("drive").hidden = byId("dashboard").hidden = !page.drive;
  byId("form").replaceChildren();
  if (!continues) {
    scrollTo(0, 0);
    byId("title").focus();
  }
  if (page.drive) {
    if (!continues) byId("scene").replaceChildren((scene = drawScene(page.drive)).picture);
    byId("goal").textContent = page.drive.text;
    scene.follow(page.drive.trail);
    drawDashboard(page);
    if (continues) await pause(ANIMATION_MS);
  }
  if (!page.playing) byId("form").replaceChildren(drawForm(page, (answers) => send({ answers })));
  if (page.completion.url) setTimeout(() => location.assign(page.completion.url), REDIRECT_MS);
  document.body.dataset.ticket = page.ticket;
}

async function refresh() {
  try {
    const page = await (await ask(`/page${location.search}`)).json();
    byId("problem").textContent = "";
    if (page.ticket !== shown?.ticket) await draw(page);
  } catch (error) {
    byId("problem").textContent = error.message;
    setTimeout(refresh, 3000);
  }
}

addEventListener("keydown", (event) => {
  const action = shown?.playing && shown.drive.actions.find((name) => KEYS.get(name)?.[0] === event.key);
  if (!action || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat) move(action);
});
// Coming back from another tab or another page shows wherever the study now stands.
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
document.addEventListener("visibilitychange", () => document.hidden || busy || refresh());
refresh();
