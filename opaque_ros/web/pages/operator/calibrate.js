// The server keeps the calibration; this page draws its state and sends what the user marks.

import { byId, element, sleep } from "../shared/dom.js";
import { request } from "../shared/http.js";
import "../shared/input.js";

const LIVE_PAUSE_MS = 120;
const GAME_PAUSE_MS = 500;
const SMALLEST_BOX = 8;

let state = null;
let drag = null;
let drawingZone = false;
let refusedZone = null;
let learntList = null;
let lastAction = Promise.resolve();
let savedOnce = false;
let ended = false;

async function send(path, body) {
  state = await (
    await request(path, body && { method: "POST", body: JSON.stringify(body) })
  ).json();
  draw();
}

// Does what the user asked, after all that they asked before. Resolves to whether it worked.
function attempt(action) {
  lastAction = lastAction.then(() => showingProblem(action));
  return lastAction;
}

async function showingProblem(action) {
  let problem = "";
  try {
    await action();
  } catch (error) {
    problem = error.message;
  }
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
  return !problem;
}

async function showPicture() {
  if (!state.size) return;
  const next = new Image();
  next.src = URL.createObjectURL(await (await request("/picture.jpg")).blob());
  const shown = await next.decode().then(
    () => true,
    () => false,
  );
  URL.revokeObjectURL(shown ? byId("picture").src : next.src);
  if (shown) byId("picture").src = next.src;
}

function typedBox(id = "box") {
  const corners = byId(id)
    .value.split(/[\s,]+/)
    .filter(Boolean)
    .map((text) => Math.round(Number(text)));
  return corners.length === 4 && corners.every(Number.isFinite) ? corners : null;
}

function mark(kind, [x0, y0, x1, y1], label) {
  const node = element("div", `mark ${kind}`);
  const [across, down] = state.size.map((length) => (pixels) => `${(100 * pixels) / length}%`);
  Object.assign(node.style, {
    left: across(Math.min(x0, x1)),
    top: down(Math.min(y0, y1)),
    width: across(Math.abs(x1 - x0)),
    height: down(Math.abs(y1 - y0)),
  });
  if (label) node.append(element("span", "", label));
  return node;
}

// What a refusal saw, or else the reading. Where that is not sure, the names that were listed.
function blockMarks() {
  const { sure, boxes = [], blocks } = state.reading ?? {};
  const named = (marks) => marks.map(([box, name]) => mark("doubt", box, name));
  if (state.refused.length) return named(state.refused);
  if (sure)
    return boxes.map((box, index) => mark(state.question ? "doubt" : "seen", box, blocks[index]));
  const showsListed = state.listed?.length && (state.question || !(state.live || state.seconds));
  return showsListed ? named(state.listed) : boxes.map((box) => mark("doubt", box));
}

const hasLearnt = () => state.learnt.length > 0;
const typed = (id) => byId(id).value.trim();

// What is on the screen but would not be in the file, and what to do about it.
function pending() {
  if (refusedZone) return "The zone that you drew was refused. Draw it again, or press Cancel.";
  if (drawingZone) return "The zone is not drawn yet. Drag it in the picture, or press Cancel.";
  if (typed("box"))
    return "The tower in the dashed box is not learnt yet. Learn it, or clear the box's corners.";
  if (learntList !== null && typed("blocks") && typed("blocks") !== learntList) {
    return "The list of blocks has changed. Learn a tower with it, or put it back as it was.";
  }
  return "";
}

function hasUnsavedWork() {
  return !ended && Boolean(state?.unsaved || pending() || typed("zone"));
}

function stopDrawingZone() {
  drawingZone = false;
  refusedZone = null;
}

async function setZone(box) {
  await send("/zone", { box });
  stopDrawingZone();
  byId("zone").value = "";
  draw();
}

async function setTypedZone() {
  if (!typedBox("zone")) throw new Error("The zone needs four numbers: X0 Y0 X1 Y1.");
  await setZone(typedBox("zone"));
}

// A zone that is refused stays on the screen as such, and the next drag is a zone again.
async function setDrawnZone(box) {
  try {
    await setZone(box);
  } catch (error) {
    refusedZone = box;
    draw();
    throw error;
  }
}

function drawSaving() {
  const unsaved = hasUnsavedWork();
  const next = state.game_follows
    ? "The game starts here in a moment."
    : "You can close this page.";
  byId("unsaved").hidden = !unsaved;
  byId("saved").hidden = !savedOnce || unsaved;
  byId("saved").textContent = `Saved ${state.output}. ${ended ? next : ""}`.trim();
  byId("save").textContent = state.game_follows ? "Save and play" : "Save";
  byId("steps").hidden = byId("saving").hidden = ended;
  byId("save").disabled = !hasLearnt() || Boolean(state.question);
  byId("save").classList.toggle("primary", state.unsaved && !byId("save").disabled);
  byId("output").textContent = state.output;
  document.title = `${unsaved ? "Unsaved: " : ""}Calibrate the camera`;
}

function drawQuestion() {
  const { question } = state;
  byId("question").hidden = !question;
  if (!question) return;
  if (byId("asked").textContent !== question.words) byId("asked").textContent = question.words;
  byId("reorder").hidden = !question.better;
  byId("reorder").textContent = `Use ${question.better?.join(", ")}`;
}

function drawMarks() {
  if (!state?.size) return;
  const zone = drawingZone && drag ? drag : state.zone;
  const box = !drawingZone && drag ? drag : typedBox();
  byId("marks").replaceChildren(
    ...(zone ? [mark("zone", zone, "Person's side")] : []),
    ...(refusedZone && !drag ? [mark("refused", refusedZone, "Refused")] : []),
    ...blockMarks(),
    ...(box ? [mark("drawn", box)] : []),
  );
}

function swatch({ name, rgb, height }) {
  const paint = element("i", "");
  paint.style.background = `rgb(${rgb.join(" ")})`;
  paint.style.height = `${1.9 * height}rem`;
  const item = element("li", "", name);
  item.prepend(paint);
  return item;
}

function caption() {
  if (state.trouble) return state.trouble;
  if (drawingZone)
    return "Drag a box beside the tower, where the person's hand comes in and the arm never goes.";
  if (state.refused.length) return "The boxes show what was taken for blocks.";
  if (!state.reading) return "Drag a box round the tower.";
  const { sure, blocks, reason, advice } = state.reading;
  return sure
    ? `The camera reads: ${blocks.join(", ") || "no blocks"}`
    : `Not sure. ${reason} ${advice}`;
}

function draw() {
  byId("frame").hidden = !state.size;
  if (state.size) byId("frame").style.setProperty("--aspect", state.size[0] / state.size[1]);
  byId("timeline").hidden = !state.seconds;
  byId("moment").max = state.seconds;
  if (byId("reading").textContent !== caption()) byId("reading").textContent = caption();
  byId("learnt").replaceChildren(...state.learnt.map(swatch));
  byId("warnings").replaceChildren(...state.warnings.map((warning) => element("li", "", warning)));
  byId("learn").textContent =
    hasLearnt() && !state.question ? "Learn another tower" : "Learn this tower";
  byId("learn").classList.toggle("primary", !hasLearnt());
  byId("undo").disabled = !state.can_undo;
  if (byId("game").textContent !== state.game) byId("game").textContent = state.game;
  byId("zoning").hidden = state.game_follows;
  byId("third").textContent = state.game_follows ? 2 : 3;
  byId("emptying").hidden = !(state.live || state.seconds);
  byId("take-empty").disabled = !hasLearnt() || Boolean(state.question);
  byId("has-empty").hidden = !state.empty;
  byId("clear-zone").disabled = !state.zone;
  byId("draw-zone").textContent = drawingZone ? "Cancel" : "Draw the zone";
  byId("draw-zone").classList.toggle("drawing", drawingZone);
  drawQuestion();
  drawSaving();
  drawMarks();
}

function pointAt(event) {
  const { left, top, width, height } = byId("frame").getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  return shares.map((share, axis) =>
    Math.round(Math.min(Math.max(share, 0), 1) * state.size[axis]),
  );
}

byId("frame").addEventListener("pointerdown", (event) => {
  if (ended) return;
  byId("frame").setPointerCapture(event.pointerId);
  drag = [...pointAt(event), ...pointAt(event)];
});

byId("frame").addEventListener("pointermove", (event) => {
  if (!drag) return;
  drag.splice(2, 2, ...pointAt(event));
  drawMarks();
});

byId("frame").addEventListener("lostpointercapture", () => {
  const box = drag;
  drag = null;
  const large =
    box && Math.min(Math.abs(box[2] - box[0]), Math.abs(box[3] - box[1])) >= SMALLEST_BOX;
  if (large && drawingZone) {
    attempt(() => setDrawnZone(box));
  } else if (large) {
    byId("box").value = box.join(" ");
  }
  draw();
});

for (const id of ["blocks", "box", "zone"])
  byId(id).addEventListener("input", () => state && draw());

byId("tower").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("learn").disabled = true;
  const learnt = await attempt(async () => {
    const box = typedBox();
    if (!box) throw new Error("The box needs four numbers: X0 Y0 X1 Y1.");
    await send("/learn", { blocks: byId("blocks").value, box });
    learntList = typed("blocks");
    if (!state.question) byId("box").value = "";
    draw();
  });
  // A refusal leaves what it saw in the state. If the server is gone, that has been said already.
  if (!learnt) await send("/state").catch(() => {});
  byId("learn").disabled = false;
});

byId("moment").addEventListener("change", () =>
  attempt(() => send("/seek", { seconds: byId("moment").valueAsNumber }).then(showPicture)),
);
for (const [id, keep] of [
  ["reorder", false],
  ["keep", true],
]) {
  byId(id).addEventListener("click", () =>
    attempt(async () => {
      const { better } = state.question;
      await send("/answer", { keep });
      if (!keep) byId("blocks").value = better.join(", ");
      learntList = typed("blocks");
      byId("box").value = "";
      draw();
    }),
  );
}

byId("take-empty").addEventListener("click", () => attempt(() => send("/empty", {})));
byId("undo").addEventListener("click", () =>
  attempt(() => {
    stopDrawingZone();
    learntList = null;
    return send("/undo", {});
  }),
);
byId("clear-zone").addEventListener("click", () => attempt(() => setZone(null)));

byId("typed-zone").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(setTypedZone);
});

byId("draw-zone").addEventListener("click", () =>
  attempt(() => {
    if (drawingZone) stopDrawingZone();
    else drawingZone = true;
    draw();
  }),
);

async function save() {
  if (typed("zone")) await setTypedZone();
  if (pending()) throw new Error(`Not saved. ${pending()}`);
  await send("/save", {});
}

byId("save").addEventListener("click", async () => {
  if (!(await attempt(save))) return;
  savedOnce = true;
  ended = state.ends_on_saving;
  draw();
  if (state.game_follows) await goToGame();
});

// The display takes this address over, and is known by its state.
async function goToGame() {
  const answer = () =>
    request("/state")
      .then((response) => response.json())
      .catch(() => ({}));
  while (!(await answer()).controls) await sleep(GAME_PAUSE_MS);
  location.reload();
}

addEventListener("beforeunload", (event) => {
  if (hasUnsavedWork()) event.preventDefault();
});

const refresh = () => send("/state").then(showPicture);
await attempt(refresh);
byId("blocks").value ||= state?.blocks ?? "";
while (state?.live) {
  await sleep(LIVE_PAUSE_MS);
  if (ended) break;
  await refresh().catch((error) => {
    byId("reading").textContent = ended ? "" : error.message;
  });
}
