// The operator's console.

import { block, useColours } from "./blocks.js";
import { askFirst, dismissQuestion, sendInTurn, stop, stopOnEscape } from "./commands.js";
import { askAsOperator, byId, element, fill, number, row, showCamera, signed } from "./dom.js";
import { perform, whenPressed } from "./input.js";
import { addNote, drawNotes } from "./notes.js";
import { review } from "./review.js";

const POLL_MS = 250;
const PATIENCE_MS = 5000;
const UNREACHABLE = "If the trial node has died, the arm has stopped by itself. Start it again; this page will reconnect.";
// The session as it is on screen, and the number of the request that it answered.
let shown = null;
let [requests, answered] = [0, 0];
let lost = false;

const stackedIn = (trial) => [...trial.rounds.flatMap(({ person, robot }) => [person, robot]), trial.placed].filter(Boolean);

// What to ask before an action that discards, overwrites or overrules the camera.
function questionFor({ action, name, round }) {
  const { trial, seated, tapped, voiding } = shown;
  const withReason = (question, agreement) => ({ question, agreement, needsReason: true });
  const whose = trial.placed ? "robot" : "person";
  return {
    enter: !tapped && withReason(`Round ${trial.rounds.length + 1}: enter ${name} as the ${whose}'s block?`, "Enter it"),
    correct: withReason(`Round ${round + 1}: change the person's block from ${stackedIn(trial)[2 * round]} to ${name}?`, "Correct it"),
    void: withReason(voiding, "Void it"),
    drop_out: withReason(`End the study for ${seated}, as a dropout?`, "Record the dropout"),
    cancel: { question: `Cancel the enrolment of ${seated}? They will count nowhere, and the id is free again.`, agreement: "Cancel the enrolment" },
    open_gripper: { question: "Any block in the gripper will fall.", agreement: "Open it" },
  }[action];
}

// The command names the state that was on screen at the press, however long the question then stays open.
async function command(fields) {
  if (!shown) return false;
  const [meant, question] = [{ ...fields, meant_for: shown.moments[fields.action] }, questionFor(fields)];
  if (!question) return sendInTurn(meant, refresh);
  const text = await askFirst(question);
  return text !== null && sendInTurn({ ...meant, text }, refresh);
}

// The focus leaves a button that plays, so that Enter pressed again cannot play the next block.
function playing(button, fields) {
  return whenPressed(button, () => {
    byId("prompt").focus({ preventScroll: true });
    return command(fields());
  });
}

for (const button of document.querySelectorAll("[data-action]")) whenPressed(button, () => command({ action: button.dataset.action }));
playing(byId("undo"), () => ({ action: "undo" }));
playing(byId("confirm"), () => ({ action: "enter", name: shown.awaited }));
playing(byId("enter"), () => ({ action: "enter", name: byId("block").value }));
whenPressed(byId("correct"), async () => {
  const done = await command({ action: "correct", name: byId("corrected").value, round: byId("round").selectedIndex });
  if (done) byId("corrected").value = "";
});
whenPressed(byId("add-note"), () => addNote(command));
byId("enrolling").onsubmit = (event) => {
  event.preventDefault();
  perform(byId("enrol"), () => command({ action: "enrol", text: byId("id").value }));
};
for (const id of ["block", "corrected", "round"]) byId(id).onchange = () => drawStepIn(shown);
byId("stop").onclick = stop;
stopOnEscape(document);

// Whatever is typed, chosen or revealed is about one participant, one game or one block, and goes when that does.
function forgetWhatHasPassed(session, before) {
  const isNew = (part) => !before || part(session) !== part(before);
  const isNewPerson = isNew(({ seated }) => seated);
  if (isNewPerson) dismissQuestion();
  if (isNew(({ active }) => active)) byId("id").value = "";
  if (isNewPerson || isNew(({ progress }) => progress)) byId("reveal").checked = false;
  if (isNewPerson || isNew(({ trial }) => trial.tower)) {
    byId("corrected").value = byId("hesitation").textContent = "";
    byId("round").selectedIndex = 0;
  }
  if (isNew(({ moments, awaited }) => moments.enter + awaited)) byId("block").value = session.awaited;
}

function drawTower({ trial, gains }) {
  const stacked = stackedIn(trial);
  fill("tower", stacked, () => (stacked.length ? ["Recorded:", ...stacked.map((name) => block(name))] : []));
  const rounds = gains.length ? ` (${gains.map(signed).join(", ")})` : "";
  byId("score").textContent = trial.steps ? `Score: ${number(gains.reduce((sum, gain) => sum + gain, 0))}${rounds}` : "";
}

// Without a camera, entering blocks is the operator's main task. The person's and the robot's have separate buttons.
function drawTapping({ tapped, trial, blocks, awaited }) {
  const isDue = (...phases) => phases.includes(trial.phase) && !trial.pause;
  byId("tapping").hidden = !tapped || ["idle", "finished"].includes(trial.phase);
  fill("person-blocks", [blocks, trial.blocks], () => blocks.map((name) => playing(block(name, "button"), () => ({ action: "enter", name }))));
  for (const button of byId("person-blocks").children) button.disabled = !isDue("person");
  fill("confirm", awaited, () => (awaited ? ["The robot's ", block(awaited), " is on the tower"] : ["The robot's block"]));
  byId("confirm").disabled = !isDue("confirming");
  const last = Math.ceil(stackedIn(trial).length / 2);
  byId("undo").textContent = last ? `Undo round ${last}` : "Undo";
  byId("undo").disabled = !last || !isDue("person", "confirming");
}

function drawStepIn({ trial, tapped, voiding, active, can_cancel: canCancel }) {
  byId("overruling").hidden = tapped;
  byId("enter").disabled = !byId("block").value || !["person", "ready", "confirming"].includes(trial.phase);
  byId("correct").disabled = !byId("corrected").value || !stackedIn(trial)[2 * byId("round").selectedIndex];
  byId("retry").disabled = trial.pause?.cause !== "grasp";
  byId("by-hand").disabled = !["ready", "interrupted"].includes(trial.phase);
  byId("void").disabled = !voiding;
  byId("drop").disabled = !active;
  byId("cancel").hidden = !canCancel;
}

function drawHoldUps({ session: { trial, hesitations }, pausing, hesitation }) {
  const { pause } = trial;
  byId("paused").textContent = pause
    ? `${pause.detail} Check that the bench is clear and the tower is ${stackedIn(trial).join(", ") || "empty"}, then resume.`
    : pausing ? "Pausing once the arm has finished." : "";
  byId("resume").disabled = !pause && !pausing;
  byId("pause").disabled = Boolean(pause) || pausing;
  // It is over in a second, so its reason stays until the next tower.
  if (hesitation) byId("hesitation").textContent = `In round ${trial.rounds.length + 1} the arm waited a moment: ${hesitation}`;
  byId("hesitations").textContent = hesitations > 1 ? `It has waited ${hesitations} times in this tower.` : "";
}

function drawChoices({ blocks, rounds, choice, tapped, trial }) {
  for (const id of ["block", "corrected"]) fill(id, blocks, () => [new Option("Block…", ""), ...blocks.map((name) => new Option(name, name))]);
  fill("round", rounds, () => Array.from({ length: rounds }, (_, index) => new Option(`Round ${index + 1}`)));
  fill("choices", choice, () => Object.entries(choice?.returns ?? {}).map(([name, points]) => {
    const button = block(name, "button");
    button.append(`: ${number(points)} points${name === choice.proposed ? " (the policy's)" : ""}`);
    return playing(button, () => ({ action: "decide", name }));
  }));
  for (const button of byId("choices").children) button.disabled = tapped && Boolean(trial.pause);
  fill("stacks", blocks, () => blocks.map((name) => whenPressed(block(name, "button"), () => command({ action: "simulate_stack", name }))));
}

function drawOverview({ session, sight, nodes }) {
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

function draw(state, wasRevealed) {
  const { session, nodes, simulated } = state;
  useColours(session.trial.blocks);
  drawChoices(session);
  forgetWhatHasPassed(session, shown);
  shown = session;
  byId("title").textContent = session.title + (simulated ? " (simulated)" : "");
  byId("step").textContent = session.active ? `${session.seated}: ${session.step}` : "Now";
  byId("progress").value = session.active ? session.progress : 0;
  byId("prompt").textContent = session.prompt;
  // The request may have gone out while the box was still ticked for the last game.
  byId("condition").textContent = wasRevealed && !byId("reveal").checked ? "" : session.condition;
  byId("enrolling").hidden = session.active;
  byId("close").hidden = session.active || !session.seated;
  byId("enrol").classList.toggle("primary", !session.seated);
  byId("start").hidden = !session.can_start;
  byId("arm").hidden = !state.has_arm;
  byId("simulation").hidden = !simulated;
  byId("view").hidden = !("perception" in nodes);
  fill("asked", session.tapped ? "" : session.trial.asked, (name) => (name ? ["Now place:", block(name)] : []));
  drawHoldUps(state);
  drawTower(session);
  drawTapping(session);
  drawStepIn(session);
  drawNotes(session);
  drawOverview(state);
}

function openReview(algorithm) {
  const complain = (error) => (byId("problem").textContent = error.message);
  return review(algorithm, shown.saved_reviews[algorithm], command).catch(complain);
}

async function refresh() {
  const [request, isRevealed] = [++requests, byId("reveal").checked];
  try {
    const state = await (await askAsOperator(isRevealed ? "/state?reveal" : "/state", {}, PATIENCE_MS)).json();
    if (request < answered) return;
    answered = request;
    draw(state, isRevealed);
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
