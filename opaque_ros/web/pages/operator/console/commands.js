// Sends the operator's commands, and asks for confirmation. The browser's confirm() is not used,
// since it would block Stop.

import { byId } from "../../shared/dom.js";
import { requestAsOperator } from "../../shared/http.js";

// Resolves to whether the command succeeded. A failed stop has its own alert, which no other
// message replaces.
async function post(fields) {
  const alarm = byId(fields.action === "stop" ? "unstopped" : "problem");
  try {
    await requestAsOperator("/command", { method: "POST", body: JSON.stringify(fields) });
    alarm.textContent = "";
    if (fields.action === "resume") byId("unstopped").textContent = "";
    return true;
  } catch (error) {
    alarm.textContent = `${fields.action === "stop" ? "Stop failed" : "Not done"}: ${error.message}`;
    return false;
  }
}

let stopCount = 0;
export function stop() {
  stopCount++;
  return post({ action: "stop" });
}

// A browser has six connections to a server. Other commands go one after another, so that Stop
// always finds one free.
let queue = Promise.resolve();
export function queueCommand(fields, afterwards) {
  const stopsBefore = stopCount;
  queue = queue.then(async () => {
    if (fields.action === "resume" && stopCount > stopsBefore) return false;
    const done = await post(fields);
    await afterwards();
    return done;
  });
  return queue;
}

let resolveQuestion = () => {};
export const dismissQuestion = () => resolveQuestion(null);

// Resolves to null for a no, and otherwise to the reason given. A second question cancels the
// first. The reason is cleared with its question, so it can never be stored with another action.
export function confirmAction({ question, agreement, needsReason = false }) {
  dismissQuestion();
  byId("question").textContent = question;
  byId("yes").textContent = agreement;
  Object.assign(byId("reason"), { hidden: !needsReason, disabled: !needsReason });
  byId("asking").hidden = false;
  byId(needsReason ? "reason" : "no").focus();
  return new Promise((resolve) => {
    resolveQuestion = (reason) => {
      byId("asking").hidden = true;
      byId("reason").value = "";
      resolve(reason);
    };
  });
}

byId("no").onclick = dismissQuestion;
byId("asking").onsubmit = (event) => {
  event.preventDefault();
  resolveQuestion(byId("reason").value);
};

// Keys go to the document that has the focus, so each frame needs this too.
export function stopOnEscape(page) {
  page.addEventListener("keydown", ({ key }) => key === "Escape" && stop(), { capture: true });
}
