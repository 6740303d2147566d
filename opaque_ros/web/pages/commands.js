// How the console sends the operator's commands, and asks first. Nothing here blocks the page, as confirm() would block Stop.

import { askAsOperator, byId } from "./dom.js";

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
export function stop() {
  stops++;
  return post({ action: "stop" });
}

// A browser has six connections to a server. Other commands go one after another, so that Stop always finds one free.
let queue = Promise.resolve();
export function sendInTurn(fields, afterwards) {
  const stopsBefore = stops;
  queue = queue.then(async () => {
    if (fields.action === "resume" && stops > stopsBefore) return false;
    const done = await post(fields);
    await afterwards();
    return done;
  });
  return queue;
}

let answer = () => {};
export const dismissQuestion = () => answer(null);

// Resolves to null for a no, and otherwise to the reason given. A second question takes the place of the first, as a no.
// The reason is typed into the question and goes with it, so it can be filed with no other action.
export function askFirst({ question, agreement, needsReason = false }) {
  dismissQuestion();
  byId("question").textContent = question;
  byId("yes").textContent = agreement;
  Object.assign(byId("reason"), { hidden: !needsReason, disabled: !needsReason });
  byId("asking").hidden = false;
  byId(needsReason ? "reason" : "no").focus();
  return new Promise((resolve) => {
    answer = (reason) => {
      byId("asking").hidden = true;
      byId("reason").value = "";
      resolve(reason);
    };
  });
}

byId("no").onclick = dismissQuestion;
byId("asking").onsubmit = (event) => {
  event.preventDefault();
  answer(byId("reason").value);
};

// Keys go to the document that has the focus, so each frame needs this too.
export function stopOnEscape(page) {
  page.addEventListener("keydown", ({ key }) => key === "Escape" && stop(), { capture: true });
}
