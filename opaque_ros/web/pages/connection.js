// An online participant's requests, which are sent again until the server answers them. A repeat never counts twice.

import { ask, byId, pause } from "./dom.js";
import { say } from "./words.js";

const NOTICE_MS = 2500;
const FIRST_PATIENCE_MS = 8000;
const LONGEST_PATIENCE_MS = 60000;
const FIRST_GAP_MS = 500;
const LONGEST_GAP_MS = 5000;

const tell = (text) => (byId("connection").textContent = text);
export const isReconnecting = () => Boolean(byId("connection").textContent);

// Resolves to the server's answer. It rejects, with a sentence, only when the server refuses the request itself.
export async function exchange(route, sent) {
  const options = sent ? { method: "POST", body: JSON.stringify(sent) } : {};
  const notice = setTimeout(() => isReconnecting() || tell(say("reconnecting")), NOTICE_MS);
  try {
    for (let attempt = 0; ; attempt++) {
      try {
        const patience = Math.min(FIRST_PATIENCE_MS * 1.5 ** attempt, LONGEST_PATIENCE_MS);
        return await (await ask(route + location.search, options, patience)).json();
      } catch (error) {
        if (error.final) throw error;
        tell(error.explained ? say("reconnecting_because", { reason: error.message }) : say("reconnecting"));
      }
      // Everyone loses the server at the same moment, and should not all come back at the same moment.
      await pause(Math.min(FIRST_GAP_MS * 2 ** attempt, LONGEST_GAP_MS) * (0.5 + Math.random() / 2));
    }
  } finally {
    clearTimeout(notice);
    tell("");
  }
}
