// The server keeps the calibration; this page draws its state and sends what the user marks.

import { ask, byId, element } from "./dom.js";

const LIVE_PAUSE_MS = 120;
const SMALLEST_BOX = 8;

let state = null;
let drag = null;
let drawingZone = false;
let saved = false;

async function send(path, body) {
  state = await (await ask(path, body && { method: "POST", body: JSON.stringify(body) })).json();
  draw();
}

// Does what the user asked, and shows the reason if that fails. Resolves to whether it worked.
async function attempt(action) {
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
  next.src = URL.createObjectURL(await (await ask("/picture.jpg")).blob());
  const shown = await next.decode().then(() => true, () => false);
  URL.revokeObjectURL(shown ? byId("picture").src : next.src);
  if (shown) byId("picture").src = next.src;
}

function typedBox() {
  const corners = byId("box").value.split(/[\s,]+/).filter(Boolean).map((text) => Math.round(Number(text)));
  return corners.length === 4 && corners.every(Number.isFinite) ? corners : null;
}

function mark(kind, [x0, y0, x1, y1], label) {
  const made = element("div", `mark ${kind}`);
  const [across, down] = state.size.map((length) => (pixels) => `${(100 * pixels) / length}%`);
  Object.assign(made.style, {
    left: across(Math.min(x0, x1)),
    top: down(Math.min(y0, y1)),
    width: across(Math.abs(x1 - x0)),
    height: down(Math.abs(y1 - y0)),
  });
  if (label) made.append(element("span", "", label));
  return made;
}

function drawMarks() {
  if (!state?.size) return;
  const { sure, boxes = [], blocks } = state.reading ?? {};
  const zone = drawingZone && drag ? drag : state.zone;
  const box = !drawingZone && drag ? drag : typedBox();
  byId("marks").replaceChildren(
    ...(zone ? [mark("zone", zone, "Person's side")] : []),
    ...boxes.map((each, index) => (sure ? mark("seen", each, blocks[index]) : mark("doubt", each))),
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
  if (drawingZone) return "Drag a box beside the tower, where the person's hand comes in and the arm never goes.";
  if (!state.reading) return "Drag a box round the tower.";
  const { sure, blocks, reason } = state.reading;
  return sure ? `The camera reads: ${blocks.join(", ") || "no blocks"}` : `Not sure. ${reason}`;
}

function draw() {
  byId("frame").hidden = !state.size;
  if (state.size) byId("frame").style.setProperty("--aspect", state.size[0] / state.size[1]);
  byId("timeline").hidden = !state.seconds;
  byId("moment").max = state.seconds;
  if (byId("reading").textContent !== caption()) byId("reading").textContent = caption();
  byId("learnt").replaceChildren(...state.learnt.map(swatch));
  byId("warnings").replaceChildren(...state.warnings.map((warning) => element("li", "", warning)));
  byId("learn").textContent = state.steps ? "Learn another tower" : "Learn this tower";
  byId("learn").classList.toggle("primary", !state.steps);
  byId("save").classList.toggle("primary", state.steps > 0);
  byId("undo").disabled = byId("save").disabled = !state.steps;
  byId("clear-zone").disabled = !state.zone;
  byId("draw-zone").setAttribute("aria-pressed", drawingZone);
  byId("output").textContent = state.output;
  drawMarks();
}

function pointAt(event) {
  const { left, top, width, height } = byId("frame").getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  return shares.map((share, axis) => Math.round(Math.min(Math.max(share, 0), 1) * state.size[axis]));
}

byId("frame").addEventListener("pointerdown", (event) => {
  if (saved) return;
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
  const large = box && Math.min(Math.abs(box[2] - box[0]), Math.abs(box[3] - box[1])) >= SMALLEST_BOX;
  if (large && drawingZone) {
    drawingZone = false;
    attempt(() => send("/zone", { box }));
  } else if (large) {
    byId("box").value = box.join(" ");
  }
  draw();
});

byId("box").addEventListener("input", drawMarks);

byId("tower").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("learn").disabled = true;
  await attempt(async () => {
    const box = typedBox();
    if (!box) throw new Error("The box needs four numbers: X0 Y0 X1 Y1.");
    await send("/learn", { blocks: byId("blocks").value, box });
    byId("box").value = "";
    drawMarks();
  });
  byId("learn").disabled = false;
});

byId("moment").addEventListener("change", () =>
  attempt(() => send("/seek", { seconds: byId("moment").valueAsNumber }).then(showPicture)),
);
byId("undo").addEventListener("click", () => attempt(() => send("/undo", {})));
byId("clear-zone").addEventListener("click", () => attempt(() => send("/zone", { box: null })));

byId("draw-zone").addEventListener("click", () => {
  drawingZone = !drawingZone;
  draw();
});

byId("save").addEventListener("click", async () => {
  saved = await attempt(() => send("/save", {}));
  byId("steps").hidden = saved;
  byId("saved").hidden = !saved;
  byId("saved").textContent = `Saved ${state.output}. You can close this page.`;
});

const refresh = () => send("/state").then(showPicture);
await attempt(refresh);
byId("blocks").value ||= state?.blocks ?? "";
while (state?.live) {
  await new Promise((resolve) => setTimeout(resolve, LIVE_PAUSE_MS));
  if (saved) break;
  await refresh().catch((error) => {
    byId("reading").textContent = saved ? "" : error.message;
  });
}
