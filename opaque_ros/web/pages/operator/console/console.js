// The operator's console.

import { blockElement, useColours } from "../../shared/blocks.js";
import { byId, element, redrawIfChanged, tableRow } from "../../shared/dom.js";
import { pollImage, requestAsOperator } from "../../shared/http.js";
import { onPress, runOnce } from "../../shared/input.js";
import { showPicture } from "../../shared/plane.js";
import { formatNumber, formatSigned } from "../../shared/translation.js";
import { confirmAction, dismissQuestion, queueCommand, stop, stopOnEscape } from "./commands.js";
import { addNote, drawNotes } from "./notes.js";
import { showReview } from "./review.js";

const POLL_MS = 250;
const TIMEOUT_MS = 5000;
const UNREACHABLE =
  "If the trial node has died, the arm has stopped by itself. Start it again; this page will reconnect.";
// The session on screen. Requests are numbered, so that a late response is dropped.
let shown = null;
let [lastSent, lastAnswered] = [0, 0];
let isDisconnected = false;

const stackedIn = (trial) =>
  [...trial.rounds.flatMap(({ person, robot }) => [person, robot]), trial.placed].filter(Boolean);

// What to ask before an action that discards, overwrites or overrules the camera.
function questionFor({ action, name, round }) {
  const { trial, seated, tapped, voiding } = shown;
  const withReason = (question, agreement) => ({ question, agreement, needsReason: true });
  const whose = trial.placed ? "robot" : "person";
  return {
    enter:
      !tapped &&
      withReason(
        `Round ${trial.rounds.length + 1}: enter ${name} as the ${whose}'s block?`,
        "Enter it",
      ),
    correct: withReason(
      `Round ${round + 1}: change the person's block from ${stackedIn(trial)[2 * round]} to ${name}?`,
      "Correct it",
    ),
    void: withReason(voiding, "Void it"),
    drop_out: withReason(`End the study for ${seated}, as a dropout?`, "Record the dropout"),
    cancel: {
      question: `Cancel the enrolment of ${seated}? They will count nowhere, and the id is free again.`,
      agreement: "Cancel the enrolment",
    },
    open_gripper: { question: "Any block in the gripper will fall.", agreement: "Open it" },
  }[action];
}

// The command names the state that was on screen at the press, however long the question then stays
// open.
async function command(fields) {
  if (!shown) return false;
  const [stamped, question] = [
    { ...fields, meant_for: shown.moments[fields.action] },
    questionFor(fields),
  ];
  if (!question) return queueCommand(stamped, refresh);
  const text = await confirmAction(question);
  return text !== null && queueCommand({ ...stamped, text }, refresh);
}

// The focus leaves a button that plays, so that Enter pressed again cannot play the next block.
function bindMoveButton(button, fields) {
  return onPress(button, () => {
    byId("prompt").focus({ preventScroll: true });
    return command(fields());
  });
}

for (const button of document.querySelectorAll("[data-action]"))
  onPress(button, () => command({ action: button.dataset.action }));
bindMoveButton(byId("undo"), () => ({ action: "undo" }));
bindMoveButton(byId("confirm"), () => ({ action: "enter", name: shown.awaited }));
bindMoveButton(byId("enter"), () => ({ action: "enter", name: byId("block").value }));
onPress(byId("correct"), async () => {
  const done = await command({
    action: "correct",
    name: byId("corrected").value,
    round: byId("round").selectedIndex,
  });
  if (done) byId("corrected").value = "";
});
onPress(byId("add-note"), () => addNote(command));
byId("enrolling").onsubmit = (event) => {
  event.preventDefault();
  runOnce(byId("enrol"), () => command({ action: "enrol", text: byId("id").value }));
};
for (const id of ["block", "corrected", "round"])
  byId(id).onchange = () => drawInterventions(shown);
byId("stop").onclick = stop;
stopOnEscape(document);

// Anything typed, chosen or revealed belongs to one participant, game or block, and is cleared with
// it.
function clearStaleInput(session, before) {
  const isNew = (part) => !before || part(session) !== part(before);
  const isNewPerson = isNew(({ seated }) => seated);
  if (isNewPerson) dismissQuestion();
  if (isNew(({ active }) => active)) byId("id").value = "";
  if (isNewPerson || isNew(({ progress }) => progress)) byId("reveal").checked = false;
  if (isNewPerson || isNew(({ trial }) => trial.tower)) {
    byId("corrected").value = byId("hesitation").textContent = "";
    byId("round").selectedIndex = 0;
  }
  if (isNew(({ moments, awaited }) => moments.enter + awaited))
    byId("block").value = session.awaited;
}

function drawTower({ trial, gains }) {
  byId("plane").hidden = !trial.plane;
  if (trial.plane) showPicture(byId("plane"), trial.plane.picture, "The path so far");
  const stacked = trial.plane ? [] : stackedIn(trial);
  redrawIfChanged("tower", stacked, () =>
    stacked.length ? ["Recorded:", ...stacked.map((name) => blockElement(name))] : [],
  );
  const rounds = gains.length && !trial.plane ? ` (${gains.map(formatSigned).join(", ")})` : "";
  byId("score").textContent = trial.steps
    ? `Score: ${formatNumber(gains.reduce((sum, gain) => sum + gain, 0))}${rounds}`
    : "";
}

// Without a camera, entering blocks is the operator's main task. The person's and the robot's have
// separate buttons.
function drawManualEntry({ tapped, trial, blocks, awaited }) {
  const isInPhase = (...phases) => phases.includes(trial.phase) && !trial.pause;
  byId("tapping").hidden = !tapped || ["idle", "finished"].includes(trial.phase);
  redrawIfChanged("person-blocks", [blocks, trial.blocks], () =>
    blocks.map((name) =>
      bindMoveButton(blockElement(name, "button"), () => ({ action: "enter", name })),
    ),
  );
  for (const button of byId("person-blocks").children) button.disabled = !isInPhase("person");
  redrawIfChanged("confirm", awaited, () =>
    awaited ? ["The robot's ", blockElement(awaited), " is on the tower"] : ["The robot's block"],
  );
  byId("confirm").disabled = !isInPhase("confirming");
  const last = Math.ceil(stackedIn(trial).length / 2);
  byId("undo").textContent = last ? `Undo round ${last}` : "Undo";
  byId("undo").disabled = !last || !isInPhase("person", "confirming");
}

function drawInterventions({ trial, blocks, tapped, voiding, active, can_cancel: canCancel }) {
  const hasBlocks = blocks.length > 0;
  for (const id of ["correcting", "retry", "by-hand"]) byId(id).hidden = !hasBlocks;
  for (const id of ["start", "void"])
    byId(id).querySelector("span").textContent = hasBlocks ? "tower" : "game";
  byId("overruling").hidden = tapped || !hasBlocks;
  byId("enter").disabled =
    !byId("block").value || !["person", "ready", "confirming"].includes(trial.phase);
  byId("correct").disabled =
    !byId("corrected").value || !stackedIn(trial)[2 * byId("round").selectedIndex];
  byId("retry").disabled = trial.pause?.cause !== "grasp";
  byId("by-hand").disabled = !["ready", "interrupted"].includes(trial.phase);
  byId("void").disabled = !voiding;
  byId("drop").disabled = !active;
  byId("cancel").hidden = !canCancel;
}

function drawPause({ session: { trial, hesitations }, pausing, hesitation }) {
  const { pause } = trial;
  const tower = trial.plane ? "" : ` and the tower is ${stackedIn(trial).join(", ") || "empty"}`;
  byId("paused").textContent = pause
    ? `${pause.detail} Check that the bench is clear${tower}, then resume.`
    : pausing
      ? "Pausing once the arm has finished."
      : "";
  byId("resume").disabled = !pause && !pausing;
  byId("pause").disabled = Boolean(pause) || pausing;
  // A hesitation lasts under a second, so its reason stays on screen until the next tower.
  if (hesitation)
    byId("hesitation").textContent =
      `In round ${trial.rounds.length + 1} the arm waited a moment: ${hesitation}`;
  byId("hesitations").textContent =
    hesitations > 1
      ? `It has waited ${hesitations} times in this ${trial.plane ? "game" : "tower"}.`
      : "";
}

function drawChoices({ blocks, rounds, choice, tapped, trial }) {
  for (const id of ["block", "corrected"])
    redrawIfChanged(id, blocks, () => [
      new Option("Block…", ""),
      ...blocks.map((name) => new Option(name, name)),
    ]);
  redrawIfChanged("round", rounds, () =>
    Array.from({ length: rounds }, (_, index) => new Option(`Round ${index + 1}`)),
  );
  redrawIfChanged("choices", choice, () =>
    Object.entries(choice?.returns ?? {}).map(([name, points]) => {
      const button = blockElement(name, "button");
      button.append(
        `: ${formatNumber(points)} points${name === choice.proposed ? " (the policy's)" : ""}`,
      );
      return bindMoveButton(button, () => ({ action: "decide", name }));
    }),
  );
  for (const button of byId("choices").children) button.disabled = tapped && Boolean(trial.pause);
  redrawIfChanged("stacks", blocks, () =>
    blocks.map((name) =>
      onPress(blockElement(name, "button"), () => command({ action: "simulate_stack", name })),
    ),
  );
}

function drawOverview({ session, sight, nodes }) {
  redrawIfChanged("sight", sight && { ...sight, stamp: 0, lean: 0 }, () => {
    if (sight?.view !== "clear") return [sight?.reason ?? ""];
    return [
      "Read: ",
      ...(sight.blocks.length ? sight.blocks.map((name) => blockElement(name)) : ["empty"]),
    ];
  });
  redrawIfChanged("nodes", nodes, () =>
    Object.entries(nodes).map(([role, trouble]) =>
      tableRow(role, element("span", trouble ? "ill" : "well", trouble || "well")),
    ),
  );
  redrawIfChanged("policies", session.reviews, (reviews) =>
    Object.entries(reviews).map(([algorithm, status]) =>
      tableRow(
        algorithm,
        status,
        onPress(element("button", "", "Read the briefing"), () => openReview(algorithm)),
      ),
    ),
  );
  redrawIfChanged("participants", session.participants, (all) =>
    all.map((person) => tableRow(person.id, person.status, person.towers, person.pay)).reverse(),
  );
}

function draw(state, wasRevealed) {
  const { session, nodes, simulated } = state;
  useColours(session.trial.blocks);
  drawChoices(session);
  clearStaleInput(session, shown);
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
  byId("simulation").hidden = !simulated || !session.blocks.length;
  byId("view").hidden = !("perception" in nodes);
  redrawIfChanged("asked", session.tapped ? "" : session.trial.asked, (name) =>
    name ? ["Now place:", blockElement(name)] : [],
  );
  drawPause(state);
  drawTower(session);
  drawManualEntry(session);
  drawInterventions(session);
  drawNotes(session);
  drawOverview(state);
}

function openReview(algorithm) {
  const showError = (error) => (byId("problem").textContent = error.message);
  return showReview(algorithm, shown.saved_reviews[algorithm], command).catch(showError);
}

async function refresh() {
  const [requestNumber, isRevealed] = [++lastSent, byId("reveal").checked];
  try {
    const state = await (
      await requestAsOperator(isRevealed ? "/state?reveal" : "/state", {}, TIMEOUT_MS)
    ).json();
    if (requestNumber < lastAnswered) return;
    lastAnswered = requestNumber;
    draw(state, isRevealed);
    if (isDisconnected) byId("problem").textContent = "";
    isDisconnected = false;
  } catch (error) {
    isDisconnected = true;
    byId("problem").textContent = `${error.message} ${UNREACHABLE}`;
  }
}

const poll = () => refresh().then(() => setTimeout(poll, POLL_MS));
poll();
pollImage(byId("camera"), () => requestAsOperator("/camera.jpg"));
