// The operator's view of an online study.

import { askAsOperator, byId, row, verbatim } from "./dom.js";
import { perform } from "./input.js";

const POLL_MS = 3000;
const PATIENCE_MS = 10000;

async function refresh() {
  try {
    const answer = await askAsOperator("progress", {}, PATIENCE_MS);
    const { title, simulated, statuses, conditions, participants, problem } = await answer.json();
    byId("problem").textContent = problem && `Nothing is being saved, and participants are waiting: ${problem}.`;
    byId("title").textContent = title + (simulated ? " (simulated participants)" : "");
    byId("statuses").textContent = Object.entries(statuses).map(([status, count]) => `${count} ${status}`).join(" · ");
    byId("conditions").replaceChildren(...conditions.map((each) => row(each.condition, each.finished, each.dropouts)));
    const rows = participants.reverse().map((each) => row(each.id, each.status, `${Math.round(100 * each.progress)}%`));
    byId("participants").replaceChildren(...rows);
  } catch (error) {
    byId("problem").textContent = error.message;
  }
  setTimeout(refresh, POLL_MS);
}

async function release() {
  const id = byId("locked-out").value;
  try {
    const answer = await askAsOperator("release", { method: "POST", body: JSON.stringify({ id }) });
    const code = verbatim((await answer.json()).resume_code);
    byId("released").replaceChildren("Within a day, the next browser to open the link of ", verbatim(id), " can go on. Their resume code is ", code, ".");
  } catch (error) {
    byId("released").textContent = `Not done: ${error.message}`;
  }
}

byId("release").onsubmit = (event) => {
  event.preventDefault();
  perform(event.target.querySelector("button"), release);
};

refresh();
