// The operator's console.

import { block } from "./blocks.js";
import { askAsOperator, byId, element, number, row, showCamera } from "./dom.js";
import { askFirst, stopOnEscape, whenPressed } from "./pressing.js";
import { review } from "./review.js";

const POLL_MS = 250;
const PATIENCE_MS = 5000;
const UNREACHABLE = "If the trial node has died, the arm has stopped by itself. Start it again; this page will reconnect.";
// The session as it is on screen, and the number of the request that it answered.
let shown = null;
let [requests, answered] = [0, 0];
let lost = false;

const stackedIn = (trial) => [...trial.rounds.flatMap(({ person, robot }) => [person, robot]), trial.placed].filter(Boolean);

// Resolves to whether it was done. A stop that failed has an alarm of its own, which no other news replaces.
async function post(fields) {
  const alarm = byId(fields.action === "stop" ? "unstopped" : "problem");
  try {
    await askAsOperator("/command", { method: "POST", body: JSON.stringify(fields) });
    alarm.textContent = "";
    if (fields.action === "resume") byId("unstopped").textContent = "";
    return true;
  } catch (error) {
    alarm.textContent = `${fields.action === "stop" ? "Stop failed" : "Not done"}: ${error.message}`;
    return false;
  }
}

let stops = 0;
function stop() {
  stops++;
  return post({ action: "stop" });
}

// A browser has six connections to a server. Other commands go one after another, so that Stop always finds one free.
let queue = Promise.resolve();
function inTurn(fields) {
  const stopsBefore = stops;
  queue = queue.then(async () => {
    if (fields.action === "resume" && stops > stopsBefore) return false;
    const done = await post(fields);
    await refresh();
    return done;
  });
  return queue;
}

// What to ask before an action that discards or overwrites, and what the button that agrees says.
function questionFor({ action, name, round }) {
  const was = stackedIn(shown.trial)[2 * round];
  return {
    correct: was && [`Round ${round + 1}: change the person's block from ${was} to ${name}?`, "Correct it"],
    void: [shown.voiding, "Void it"],
    drop_out: [`End the study for ${shown.seated}, as a dropout?`, "Record the dropout"],
    open_gripper: ["Any block in the gripper will fall.", "Open it"],
  }[action];
}

// The command names the state that was on screen at the press, however long the question then stays open.
async function command(fields) {
  if (!shown) return false;
  const [meant, question] = [{ ...fields, meant_for: shown.moments[fields.action] }, questionFor(fields)];
  // One that lacks its reason is refused anyway, which is better heard before the question than after it.
  const complete = !("text" in fields) || fields.text.trim();
  if (question && complete && !(await askFirst(...question))) return false;
  return inTurn(meant);
}

for (const button of document.querySelectorAll("[data-action]")) {
  const { action, text } = button.dataset;
  whenPressed(button, async () => {
    const chosen = { name: byId("block").value, round: byId("round").selectedIndex, about: byId("about").value };
    const typed = text ? { text: byId(text).value } : {};
    const done = await command({ action, ...chosen, ...typed });
    if (done && text && byId(text).value === typed.text) byId(text).value = "";
  });
}
byId("stop").onclick = stop;
stopOnEscape(document, stop);
byId("about").onchange = () => drawNotes();

// Replacing a list that has not changed would lose a click or a selection in it.
const drawn = new Map();
function fill(id, source, draw) {
  const text = JSON.stringify(source);
  if (drawn.get(id) !== text) byId(id).replaceChildren(...draw(source));
  drawn.set(id, text);
}

const option = (text, value = text) => Object.assign(element("option", "", text), { value });

// Whose note it is follows whoever sits down, except under a note that is being written.
let lastSeated = null;
function drawNotes() {
  const [about, { filed, seated }] = [byId("about"), shown];
  const follows = seated !== lastSeated && !byId("note").value;
  const owner = follows ? seated : about.value;
  if (follows) lastSeated = seated;
  fill("about", shown.participants.map(({ id }) => id).reverse(), (ids) =>
    [...ids.map((id) => option(`participant ${id}`, id)), option("the study, and no participant", "")]);
  if (about.value !== owner) about.value = owner;
  byId("filing").textContent = owner
    ? `Filed under ${owner}, and erased if they withdraw.`
    : "No withdrawal erases these. To write about the next participant, enrol them first.";
  byId("add-note").textContent = owner ? `Add a note on ${owner}` : "Add a note on the study";
  fill("notes", filed[owner] ?? [], (notes) => notes.map((note) => element("li", "", note)));
}

function drawTrial({ session, has_arm: hasArm, pausing }) {
  const { trial, choice } = session;
  const { pause, phase } = trial;
  const stacked = stackedIn(trial);
  byId("paused").textContent = pause
    ? `${pause.detail} Check that the bench is clear and the tower is ${stacked.join(", ") || "empty"}, then resume.`
    : pausing ? "Pausing once the arm has finished." : "";
  byId("resume").disabled = !pause && !pausing;
  byId("pause").disabled = Boolean(pause) || pausing;
  byId("arm").hidden = !hasArm;
  byId("retry").disabled = pause?.cause !== "grasp";
  byId("by-hand").disabled = !["ready", "interrupted"].includes(phase);
  byId("enter").disabled = !["person", "ready", "confirming"].includes(phase);
  byId("correct").disabled = !stacked.length;
  fill("tower", [stacked, trial.asked], ([names, asked]) => [
    ...(names.length ? ["Recorded:", ...names.map((name) => block(name))] : []),
    ...(asked ? ["Now place:", block(asked)] : []),
  ]);
  fill("round", session.rounds, (count) => Array.from({ length: count }, (_, at) => option(`Round ${at + 1}`)));
  fill("choices", choice, () => Object.entries(choice?.returns ?? {}).map(([name, points]) => {
    const button = block(name, "button");
    button.append(`: ${number(points)} points${name === choice.proposed ? " (the policy's)" : ""}`);
    return whenPressed(button, () => command({ action: "decide", name }));
  }));
}

function draw(state) {
  const { session, sight, nodes, simulated } = state;
  shown = session;
  byId("title").textContent = session.title + (simulated ? " (simulated)" : "");
  byId("step").textContent = session.active ? `${session.seated}: ${session.step}` : "Now";
  byId("progress").value = session.active ? session.progress : 0;
  byId("prompt").textContent = session.prompt;
  byId("condition").textContent = session.condition;
  byId("enrolling").hidden = session.active;
  byId("close").hidden = session.active || !session.seated;
  byId("enrol").classList.toggle("primary", !session.seated);
  byId("void").disabled = !session.voiding;
  byId("drop").disabled = !session.active;
  byId("start").hidden = !session.can_start;
  byId("simulation").hidden = !simulated;
  byId("view").hidden = !("perception" in nodes);
  drawTrial(state);
  drawNotes();

  fill("block", session.blocks, (names) => names.map((name) => option(name)));
  fill("stacks", session.blocks, (names) =>
    names.map((name) => whenPressed(block(name, "button"), () => command({ action: "simulate_stack", name }))));
  fill("sight", sight && { ...sight, stamp: 0, lean: 0 }, () => {
    if (sight?.view !== "clear") return [sight?.reason ?? ""];
    return ["Read:", ...(sight.blocks.length ? sight.blocks.map((name) => block(name)) : ["empty"])];
  });
  fill("nodes", nodes, () =>
    Object.entries(nodes).map(([role, trouble]) => row(role, element("span", trouble ? "ill" : "well", trouble || "well"))));
  fill("policies", session.reviews, (reviews) => Object.entries(reviews).map(([algorithm, standing]) =>
    row(algorithm, standing, whenPressed(element("button", "", "Read the briefing"), () => openReview(algorithm)))));
  fill("participants", session.participants, (all) => all.map((each) => row(each.id, each.status, each.towers, each.pay)).reverse());
}

function openReview(algorithm) {
  const complain = (error) => (byId("problem").textContent = error.message);
  return review(algorithm, shown.saved_reviews[algorithm], command, stop).catch(complain);
}

async function refresh() {
  const request = ++requests;
  try {
    const state = await (await askAsOperator(byId("reveal").checked ? "/state?reveal" : "/state", {}, PATIENCE_MS)).json();
    if (request < answered) return;
    answered = request;
    draw(state);
    if (lost) byId("problem").textContent = "";
    lost = false;
  } catch (error) {
    lost = true;
    byId("problem").textContent = `${error.message} ${UNREACHABLE}`;
  }
}

const poll = () => refresh().then(() => setTimeout(poll, POLL_MS));
poll();
showCamera(byId("camera"), () => askAsOperator("/camera.jpg"));
