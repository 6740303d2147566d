// The operator's view of an online study.

import { byId, tableRow, untranslated } from "../shared/dom.js";
import { requestAsOperator } from "../shared/http.js";
import { runOnce } from "../shared/input.js";

const POLL_MS = 3000;
const TIMEOUT_MS = 10000;

async function refresh() {
  try {
    const response = await requestAsOperator("progress", {}, TIMEOUT_MS);
    const { title, simulated, statuses, conditions, participants, problem } = await response.json();
    byId("problem").textContent =
      problem && `Nothing is being saved, and participants are waiting: ${problem}.`;
    byId("title").textContent = title + (simulated ? " (simulated participants)" : "");
    byId("statuses").textContent = Object.entries(statuses)
      .map(([status, count]) => `${count} ${status}`)
      .join(" · ");
    byId("conditions").replaceChildren(
      ...conditions.map((entry) => tableRow(entry.condition, entry.finished, entry.dropouts)),
    );
    const rows = participants
      .reverse()
      .map((entry) => tableRow(entry.id, entry.status, `${Math.round(100 * entry.progress)}%`));
    byId("participants").replaceChildren(...rows);
  } catch (error) {
    byId("problem").textContent = error.message;
  }
  setTimeout(refresh, POLL_MS);
}

async function release() {
  const id = byId("locked-out").value;
  try {
    const response = await requestAsOperator("release", {
      method: "POST",
      body: JSON.stringify({ id }),
    });
    const code = untranslated((await response.json()).resume_code);
    byId("released").replaceChildren(
      "Within a day, the next browser to open the link of ",
      untranslated(id),
      " can go on. Their resume code is ",
      code,
      ".",
    );
  } catch (error) {
    byId("released").textContent = `Not done: ${error.message}`;
  }
}

byId("release").onsubmit = (event) => {
  event.preventDefault();
  runOnce(event.target.querySelector("button"), release);
};

refresh();
