// Small things that every page does. Text is only ever set as text.

import { say } from "./words.js";

export const byId = (id) => document.getElementById(id);
export const number = (value) => String(Number(value.toFixed(2))).replace("-", "−").replace(".", say("decimal_mark"));
export const signed = (value) => (value > 0 ? "+" : "") + number(value);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const row = (...cells) => element("tr", "", ...cells.map((cell) => element("td", "", cell)));

// Fills the element of this id from `source`. Replacing what has not changed would lose a click or a selection in it.
const filledFrom = new Map();
export function fill(id, source, draw) {
  const text = JSON.stringify(source);
  if (filledFrom.get(id) !== text) byId(id).replaceChildren(...draw(source));
  filledFrom.set(id, text);
}

// Of two readings of `performance.now`.
export const secondsBetween = (first, second) => Math.max(0, second - first) / 1000;
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A value that outlasts a reload of this tab. A browser may refuse to keep any, and the page then does without.
export function tabMemory(name) {
  const attempt = (act) => {
    try {
      return act();
    } catch {
      return null;
    }
  };
  return {
    read: () => attempt(() => JSON.parse(sessionStorage.getItem(name))),
    write: (value) => attempt(() => sessionStorage.setItem(name, JSON.stringify(value))),
  };
}

// A browser's translation would alter it.
export const verbatim = (text, className = "") => Object.assign(element("strong", className, text), { translate: false });

// Resolves to the response, or rejects with a sentence for the screen, at the latest after `patience` milliseconds.
// The error is `explained` if the sentence is the server's own, and `final` if asking again would not help.
export async function ask(address, options, patience) {
  const waiting = new AbortController();
  if (patience) setTimeout(() => waiting.abort(), patience);
  const response = await fetch(address, { ...options, signal: waiting.signal }).catch(() => {
    throw new Error(say("unreachable"));
  });
  if (response.ok) return response;
  // A proxy words its errors as a page of markup.
  const { status, headers } = response;
  const explained = headers.get("Content-Type")?.startsWith("text/plain") && (status < 500 || status === 503);
  const sentence = explained ? await response.text() : say("bad_answer", { status });
  throw Object.assign(new Error(sentence), { explained, final: status < 500 && ![408, 429].includes(status) });
}

// The operator's token comes after the # of the address, which is never sent, and then stays in this tab.
export function askAsOperator(address, options = {}, patience = 0) {
  if (location.hash) {
    sessionStorage.token = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
  }
  return ask(address, { ...options, headers: { Authorization: `Bearer ${sessionStorage.token}` } }, patience);
}

// Keeps an image showing the latest picture that `fetchPicture` gives.
export async function showCamera(image, fetchPicture) {
  const answer = image.parentElement.hidden ? null : await fetchPicture().catch(() => null);
  const picture = answer?.status === 200 && (await answer.blob().catch(() => null));
  if (picture) {
    const previous = image.src;
    image.src = URL.createObjectURL(picture);
    image.hidden = false;
    URL.revokeObjectURL(previous);
  }
  setTimeout(() => showCamera(image, fetchPicture), picture ? 100 : 500);
}
