// The operator's view of an online study.

import { askAsOperator, byId, row } from "./dom.js";

async function refresh() {
  try {
    const { title, simulated, statuses, conditions, participants } = await (await askAsOperator("/progress")).json();
    byId("problem").textContent = "";
    byId("title").textContent = title + (simulated ? " (simulated participants)" : "");
    byId("statuses").textContent = Object.entries(statuses).map(([status, count]) => `${count} ${status}`).join(" · ");
    byId("conditions").replaceChildren(...conditions.map((each) => row(each.condition, each.finished, each.dropouts)));
    const rows = participants.reverse().map((each) => row(each.id, each.status, `${Math.round(100 * each.progress)}%`));
    byId("participants").replaceChildren(...rows);
  } catch (error) {
    byId("problem").textContent = error.message;
  }
  setTimeout(refresh, 3000);
}

refresh();
