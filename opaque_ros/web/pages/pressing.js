// How the console takes the operator's presses. Nothing here blocks the page, as confirm() would block Stop.

import { byId } from "./dom.js";

// One press is one action: neither a double click, nor a held key, nor a press while the last is under way makes two.
export function whenPressed(button, act) {
  let busy = false;
  button.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  button.onclick = async ({ detail }) => {
    if (busy || detail > 1) return;
    busy = true;
    button.ariaBusy = true;
    await act().finally(() => (button.ariaBusy = busy = false));
  };
  return button;
}

let answer = () => {};

// Resolves to whether the operator agrees. A second question takes the place of the first, as a no.
export function askFirst(question, agreement) {
  answer(false);
  byId("question").textContent = question;
  byId("yes").textContent = agreement;
  byId("asking").hidden = false;
  byId("no").focus();
  return new Promise((resolve) => {
    answer = (agreed) => {
      byId("asking").hidden = true;
      resolve(agreed);
    };
  });
}

whenPressed(byId("yes"), async () => answer(true));
whenPressed(byId("no"), async () => answer(false));

// Keys go to the document that has the focus, so each frame needs this too.
export function stopOnEscape(page, stop) {
  page.addEventListener("keydown", ({ key }) => key === "Escape" && stop(), { capture: true });
}
