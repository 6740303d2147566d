// Reading a policy's briefing, marking its states, and approving or declining it.

import { askAsOperator, byId, element } from "./dom.js";

export async function review(algorithm, command) {
  const { pages, states } = await (await askAsOperator(`/briefing?${new URLSearchParams({ algorithm })}`)).json();
  const [dialog, marks] = [byId("review"), []];
  byId("reviewed").textContent = `The ${algorithm} policy's critical states`;
  byId("briefings").replaceChildren(
    ...pages.map((srcdoc) => Object.assign(element("iframe", ""), { sandbox: "", title: "Briefing", srcdoc })));
  byId("states").replaceChildren(...states.map((state) => element("option", "", state)));
  byId("marks").replaceChildren();
  byId("verdict-note").value = dialog.returnValue = "";

  byId("mark").onclick = () => {
    const mark = { state: byId("state").value.trim(), objection: byId("objection").value };
    if (!mark.state) return;
    marks.push(mark);
    byId("marks").append(element("li", "", `${mark.state} (${mark.objection})`));
    byId("state").value = "";
  };
  dialog.onclose = () => {
    if (dialog.returnValue) command({ action: dialog.returnValue, name: algorithm, marks, text: byId("verdict-note").value });
  };
  // Not modal, so that Stop still halts the arm. Keys pressed inside a briefing's frame do not reach this page.
  dialog.show();
  scrollTo(0, 0);
}
