// The operator's console.

import { block } from "./blocks.js";
import { askAsOperator, byId, element, number, row, showCamera } from "./dom.js";
import { review } from "./review.js";

const POLL_MS = 250;
const UNREACHABLE = "If the trial node has died, the arm has stopped by itself. Start it again; this page will reconnect.";
let lost = false;

async function command(fields) {
  try {
    await askAsOperator("/command", { method: "POST", body: JSON.stringify(fields) });
    byId("problem").textContent = "";
    return true;
  } catch (error) {
    byId("problem").textContent = `Not done: ${error.message}`;
    return false;
  }
}

for (const button of document.querySelectorAll("[data-action]")) {
  const { action, text, confirm: question } = button.dataset;
  button.onclick = async () => {
    if (question && !confirm(question)) return;
    const fields = { action, name: byId("block").value, round: byId("round").selectedIndex };
    if ((await command({ ...fields, text: text ? byId(text).value : "" })) && text) byId(text).value = "";
  };
}
addEventListener("keydown", ({ key }) => key === "Escape" && command({ action: "stop" }));

// Replacing a list that has not changed would lose a click or a selection in it.
const drawn = new Map();
function fill(id, source, draw) {
  const text = JSON.stringify(source);
  if (drawn.get(id) !== text) byId(id).replaceChildren(...draw(source));
  drawn.set(id, text);
}

const clicking = (button, onclick) => Object.assign(button, { onclick });
const option = (text) => element("option", "", text);

function drawTrial({ session, has_arm: hasArm, pausing }) {
  const { trial, choice } = session;
  const { pause, phase } = trial;
  const stacked = [...trial.rounds.flatMap(({ person, robot }) => [person, robot]), trial.placed].filter(Boolean);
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
  fill("round", Math.ceil(stacked.length / 2) || 1, (count) => Array.from({ length: count }, (_, at) => option(`Round ${at + 1}`)));
  fill("choices", choice, () => Object.entries(choice?.returns ?? {}).map(([name, points]) => {
    const button = block(name, "button");
    button.append(`: ${number(points)} points${name === choice.proposed ? " (the policy's)" : ""}`);
    return clicking(button, () => command({ action: "decide", name }));
  }));
}

function draw(state) {
  const { session, sight, nodes, simulated } = state;
  byId("title").textContent = session.title + (simulated ? " (simulated)" : "");
  byId("step").textContent = session.active ? `${session.participants.at(-1).id}: ${session.step}` : "Now";
  byId("progress").value = session.active ? session.progress : 0;
  byId("prompt").textContent = session.prompt;
  byId("condition").textContent = session.condition;
  byId("enrolling").hidden = session.active;
  byId("drop").disabled = !session.active;
  byId("start").hidden = !session.can_start;
  byId("simulation").hidden = !simulated;
  byId("view").hidden = !("perception" in nodes);
  drawTrial(state);

  fill("block", session.blocks, (names) => names.map(option));
  fill("stacks", session.blocks, (names) =>
    names.map((name) => clicking(block(name, "button"), () => command({ action: "simulate_stack", name }))));
  fill("sight", sight && { ...sight, stamp: 0, lean: 0 }, () => {
    if (sight?.view !== "clear") return [sight?.reason ?? ""];
    return ["Read:", ...(sight.blocks.length ? sight.blocks.map((name) => block(name)) : ["empty"])];
  });
  fill("nodes", nodes, () =>
    Object.entries(nodes).map(([role, trouble]) => row(role, element("span", trouble ? "ill" : "well", trouble || "well"))));
  fill("policies", session.reviews, (reviews) => Object.entries(reviews).map(([algorithm, standing]) =>
    row(algorithm, standing, clicking(element("button", "", "Read the briefing"), () => review(algorithm, command)))));
  fill("notes", session.notes, (notes) => notes.map((note) => element("li", "", note)));
  fill("participants", session.participants, (all) => all.map((each) => row(each.id, each.status, each.towers, each.pay)).reverse());
}

async function refresh() {
  try {
    draw(await (await askAsOperator(byId("reveal").checked ? "/state?reveal" : "/state")).json());
    if (lost) byId("problem").textContent = "";
    lost = false;
  } catch (error) {
    lost = true;
    byId("problem").textContent = `${error.message} ${UNREACHABLE}`;
  }
  setTimeout(refresh, POLL_MS);
}

refresh();
showCamera(byId("camera"), () => askAsOperator("/camera.jpg"));
