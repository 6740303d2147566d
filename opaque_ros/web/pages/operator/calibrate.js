// The calibration page. The server (web/calibration.py) keeps the calibration; this page renders
// its state and sends what the user marks. A box is [x0, y0, x1, y1] in the picture's pixels.

import { byId, element, sleep } from "../shared/dom.js";
import { request } from "../shared/http.js";
import "../shared/input.js";

const WEBCAM_POLL_MS = 120;
const GAME_POLL_MS = 500;
const MIN_BOX_PIXELS = 8;
const SWATCH_WIDTH_REM = 1.9;

let state = null; // the server's latest state
let draggedBox = null;
let isDrawingZone = false;
let refusedZone = null;
let learntList = null; // the text of the list of blocks when a tower was last learnt
let hasSaved = false;
let hasEnded = false;
let actionQueue = Promise.resolve();

// Talking to the server

async function fetchState(path = "/state", options = {}) {
  state = await (await request(path, options)).json();
  render();
}

const post = (path, body = {}) => fetchState(path, { method: "POST", body: JSON.stringify(body) });

async function fetchPicture() {
  if (!state.size) return;
  const response = await request("/picture.jpg");
  const next = new Image();
  next.src = URL.createObjectURL(await response.blob());
  try {
    await next.decode();
  } catch {
    URL.revokeObjectURL(next.src);
    return;
  }
  URL.revokeObjectURL(byId("picture").src);
  byId("picture").src = next.src;
}

async function refresh() {
  await fetchState();
  await fetchPicture();
}

// Runs `action` after all earlier ones, and shows its error if any. Resolves to whether it worked.
function enqueue(action) {
  actionQueue = actionQueue.then(async () => {
    let problem = "";
    try {
      await action();
    } catch (error) {
      problem = error.message;
    }
    byId("problem").textContent = problem;
    byId("problem").hidden = !problem;
    return !problem;
  });
  return actionQueue;
}

// What the user has entered

const typedText = (id) => byId(id).value.trim();

function typedBox(id) {
  const words = byId(id)
    .value.split(/[\s,]+/)
    .filter(Boolean);
  const corners = words.map((word) => Math.round(Number(word)));
  return corners.length === 4 && corners.every(Number.isFinite) ? corners : null;
}

// Describes anything that is on the screen but would not be in the saved file.
function unfinishedInput() {
  if (refusedZone) return "The zone that you drew was refused. Draw it again, or press Cancel.";
  if (isDrawingZone) return "The zone is not drawn yet. Drag it in the picture, or press Cancel.";
  if (typedText("box")) {
    return "The tower in the dashed box is not learnt yet. Learn it, or clear the box's corners.";
  }
  const list = typedText("blocks");
  if (learntList !== null && list && list !== learntList) {
    return "The list of blocks has changed. Learn a tower with it, or put it back as it was.";
  }
  return "";
}

function hasUnsavedWork() {
  return !hasEnded && Boolean(state?.unsaved || unfinishedInput() || typedText("zone"));
}

// Rendering

const hasLearnt = () => state.learnt.length > 0;
const isReady = () => hasLearnt() && !state.question;
const isStillPicture = () => !state.live && !state.duration;

// Screen readers announce a live region whenever its text is set, even to the same words.
function announce(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function render() {
  renderPicture();
  renderMarks();
  renderTowerStep();
  renderQuestion();
  renderZoneStep();
  renderEmptyStep();
  renderSaving();
}

function renderPicture() {
  byId("frame").hidden = !state.size;
  if (state.size) byId("frame").style.setProperty("--aspect", state.size[0] / state.size[1]);
  byId("timeline").hidden = !state.duration;
  byId("moment").max = state.duration;
  announce("reading", caption());
}

function caption() {
  if (state.camera_error) return state.camera_error;
  if (isDrawingZone) {
    return "Drag a box beside the tower, where the person's hand comes in and the arm never goes.";
  }
  if (state.refused_boxes.length) return "The boxes show what was taken for blocks.";
  if (!state.reading) return "Drag a box round the tower.";
  const { sure, blocks, reason, advice } = state.reading;
  if (!sure) return `Not sure. ${reason} ${advice}`;
  return `The camera reads: ${blocks.join(", ") || "no blocks"}`;
}

function renderMarks() {
  if (!state?.size) return;
  const zone = isDrawingZone && draggedBox ? draggedBox : state.zone;
  const towerBox = !isDrawingZone && draggedBox ? draggedBox : typedBox("box");
  const marks = [];
  if (zone) marks.push(mark("zone", zone, "Person's side"));
  if (refusedZone && !draggedBox) marks.push(mark("refused", refusedZone, "Refused"));
  marks.push(...blockMarks());
  if (towerBox) marks.push(mark("drawn", towerBox));
  byId("marks").replaceChildren(...marks);
}

// What a refused calibration saw, or else the reading, or else the names as they were listed.
function blockMarks() {
  const doubtful = (labelled) => labelled.map(([box, name]) => mark("doubt", box, name));
  if (state.refused_boxes.length) return doubtful(state.refused_boxes);
  const { sure, blocks, boxes = [] } = state.reading ?? {};
  if (sure) {
    const kind = state.question ? "doubt" : "seen";
    return boxes.map((box, index) => mark(kind, box, blocks[index]));
  }
  const showsListedTower = state.question || isStillPicture();
  if (showsListedTower && state.listed_boxes?.length) return doubtful(state.listed_boxes);
  return boxes.map((box) => mark("doubt", box));
}

function mark(kind, [x0, y0, x1, y1], label) {
  const [width, height] = state.size;
  const percent = (fraction) => `${100 * fraction}%`;
  const node = element("div", `mark ${kind}`);
  Object.assign(node.style, {
    left: percent(Math.min(x0, x1) / width),
    top: percent(Math.min(y0, y1) / height),
    width: percent(Math.abs(x1 - x0) / width),
    height: percent(Math.abs(y1 - y0) / height),
  });
  if (label) node.append(element("span", "", label));
  return node;
}

function renderTowerStep() {
  byId("learnt").replaceChildren(...state.learnt.map(swatch));
  byId("warnings").replaceChildren(...state.warnings.map((text) => element("li", "", text)));
  byId("learn").textContent = isReady() ? "Learn another tower" : "Learn this tower";
  byId("learn").classList.toggle("primary", !hasLearnt());
  announce("game", state.game);
}

function swatch({ name, rgb, height }) {
  const block = element("i", "");
  block.style.background = `rgb(${rgb.join(" ")})`;
  block.style.height = `${SWATCH_WIDTH_REM * height}rem`;
  return element("li", "", block, name);
}

function renderQuestion() {
  const { question } = state;
  byId("question").hidden = !question;
  if (!question) return;
  announce("question-text", question.text);
  byId("use-suggestion").hidden = !question.suggestion;
  byId("use-suggestion").textContent = `Use ${question.suggestion?.join(", ")}`;
}

function renderZoneStep() {
  byId("zone-step").hidden = state.game_follows;
  byId("clear-zone").disabled = !state.zone;
  byId("draw-zone").textContent = isDrawingZone ? "Cancel" : "Draw the zone";
  byId("draw-zone").classList.toggle("drawing", isDrawingZone);
}

function renderEmptyStep() {
  byId("empty-step").hidden = isStillPicture();
  byId("empty-step-number").textContent = state.game_follows ? 2 : 3;
  byId("take-empty").disabled = !isReady();
  byId("has-empty").hidden = !state.has_empty_place;
}

function renderSaving() {
  const unsaved = hasUnsavedWork();
  document.title = unsaved ? "Unsaved: Calibrate the camera" : "Calibrate the camera";
  byId("unsaved").hidden = !unsaved;
  byId("output").textContent = state.output;
  byId("undo").disabled = !state.can_undo;
  byId("save").textContent = state.game_follows ? "Save and play" : "Save";
  byId("save").disabled = !isReady();
  byId("save").classList.toggle("primary", state.unsaved && isReady());

  const next = state.game_follows
    ? "The game starts here in a moment."
    : "You can close this page.";
  byId("saved").hidden = !hasSaved || unsaved;
  byId("saved").textContent = `Saved ${state.output}.${hasEnded ? ` ${next}` : ""}`;
  byId("steps").hidden = hasEnded;
  byId("saving").hidden = hasEnded;
}

// Actions

async function learnTower() {
  byId("learn").disabled = true;
  const succeeded = await enqueue(async () => {
    const box = typedBox("box");
    if (!box) throw new Error("The box needs four numbers: X0 Y0 X1 Y1.");
    await post("/learn", { blocks: byId("blocks").value, box });
    learntList = typedText("blocks");
    if (!state.question) byId("box").value = "";
    render();
  });
  // A refusal leaves what it saw in the state. If the server is gone, that is already shown.
  if (!succeeded) await fetchState().catch(() => {});
  byId("learn").disabled = false;
}

async function answerQuestion(keep) {
  const { suggestion } = state.question;
  await post("/answer", { keep });
  if (!keep) byId("blocks").value = suggestion.join(", ");
  learntList = typedText("blocks");
  byId("box").value = "";
  render();
}

async function seekVideo() {
  await post("/seek", { seconds: byId("moment").valueAsNumber });
  await fetchPicture();
}

function stopDrawingZone() {
  isDrawingZone = false;
  refusedZone = null;
}

function toggleDrawingZone() {
  if (isDrawingZone) stopDrawingZone();
  else isDrawingZone = true;
  render();
}

async function setZone(box) {
  await post("/zone", { box });
  stopDrawingZone();
  byId("zone").value = "";
  render();
}

async function setTypedZone() {
  const box = typedBox("zone");
  if (!box) throw new Error("The zone needs four numbers: X0 Y0 X1 Y1.");
  await setZone(box);
}

// A refused zone stays on the screen, marked as such, and the next drag is a zone again.
async function setDrawnZone(box) {
  try {
    await setZone(box);
  } catch (error) {
    refusedZone = box;
    render();
    throw error;
  }
}

function undo() {
  stopDrawingZone();
  learntList = null;
  return post("/undo");
}

async function save() {
  const succeeded = await enqueue(async () => {
    if (typedText("zone")) await setTypedZone();
    if (unfinishedInput()) throw new Error(`Not saved. ${unfinishedInput()}`);
    await post("/save");
  });
  if (!succeeded) return;
  hasSaved = true;
  hasEnded = state.ends_on_saving;
  render();
  if (state.game_follows) await openGame();
}

// The game's display takes over this address. Only its state has `controls`.
async function openGame() {
  const isGameServed = async () => (await (await request("/state")).json()).controls;
  while (!(await isGameServed().catch(() => false))) await sleep(GAME_POLL_MS);
  location.reload();
}

// Dragging a box in the picture

function pixelAt(event) {
  const { left, top, width, height } = byId("frame").getBoundingClientRect();
  const toPixel = (fraction, length) => Math.round(Math.min(Math.max(fraction, 0), 1) * length);
  return [
    toPixel((event.clientX - left) / width, state.size[0]),
    toPixel((event.clientY - top) / height, state.size[1]),
  ];
}

function startDrag(event) {
  if (hasEnded) return;
  byId("frame").setPointerCapture(event.pointerId);
  draggedBox = [...pixelAt(event), ...pixelAt(event)];
}

function continueDrag(event) {
  if (!draggedBox) return;
  draggedBox = [...draggedBox.slice(0, 2), ...pixelAt(event)];
  renderMarks();
}

function endDrag() {
  const box = draggedBox;
  draggedBox = null;
  if (box && Math.min(Math.abs(box[2] - box[0]), Math.abs(box[3] - box[1])) >= MIN_BOX_PIXELS) {
    if (isDrawingZone) enqueue(() => setDrawnZone(box));
    else byId("box").value = box.join(" ");
  }
  render();
}

// Start-up

const on = (id, type, listener) => byId(id).addEventListener(type, listener);
const enqueueOnClick = (id, action) => on(id, "click", () => enqueue(action));

function onSubmit(id, listener) {
  on(id, "submit", (event) => {
    event.preventDefault();
    listener();
  });
}

on("frame", "pointerdown", startDrag);
on("frame", "pointermove", continueDrag);
on("frame", "lostpointercapture", endDrag);
on("moment", "change", () => enqueue(seekVideo));
on("save", "click", save);
for (const id of ["blocks", "box", "zone"]) on(id, "input", () => state && render());
onSubmit("tower", learnTower);
onSubmit("typed-zone", () => enqueue(setTypedZone));
enqueueOnClick("use-suggestion", () => answerQuestion(false));
enqueueOnClick("keep-list", () => answerQuestion(true));
enqueueOnClick("draw-zone", toggleDrawingZone);
enqueueOnClick("clear-zone", () => setZone(null));
enqueueOnClick("take-empty", () => post("/empty"));
enqueueOnClick("undo", undo);
addEventListener("beforeunload", (event) => {
  if (hasUnsavedWork()) event.preventDefault();
});

await enqueue(refresh);
byId("blocks").value ||= state?.initial_blocks ?? "";
while (state?.live) {
  await sleep(WEBCAM_POLL_MS);
  if (hasEnded) break;
  await refresh().catch((error) => {
    byId("reading").textContent = hasEnded ? "" : error.message;
  });
}
