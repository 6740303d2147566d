// An online participant's requests, which are sent again until the server answers them. A repeat
// never counts twice.

import { byId, sleep } from "../../shared/dom.js";
import { request } from "../../shared/http.js";
import { translate } from "../../shared/translation.js";

const NOTICE_MS = 2500;
const FIRST_TIMEOUT_MS = 8000;
const MAX_TIMEOUT_MS = 60000;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 5000;

const showStatus = (text) => (byId("connection").textContent = text);
export const isReconnecting = () => Boolean(byId("connection").textContent);

// Resolves to the server's answer. It rejects, with a message, only when the server refuses the
// request itself.
export async function requestWithRetry(route, body) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const notice = setTimeout(
    () => isReconnecting() || showStatus(translate("reconnecting")),
    NOTICE_MS,
  );
  try {
    for (let attempt = 0; ; attempt++) {
      try {
        const timeoutMs = Math.min(FIRST_TIMEOUT_MS * 1.5 ** attempt, MAX_TIMEOUT_MS);
        return await (await request(route + location.search, options, timeoutMs)).json();
      } catch (error) {
        if (error.final) throw error;
        showStatus(
          error.explained
            ? translate("reconnecting_because", { reason: error.message })
            : translate("reconnecting"),
        );
      }
      // Exponential backoff with jitter, so that clients do not all reconnect at the same moment.
      await sleep(
        Math.min(FIRST_BACKOFF_MS * 2 ** attempt, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2),
      );
    }
  } finally {
    clearTimeout(notice);
    showStatus("");
  }
}
