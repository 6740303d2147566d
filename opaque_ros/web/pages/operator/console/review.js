// Reading a policy's briefing, marking its states, and approving or declining it.

import { byId, element } from "../../shared/dom.js";
import { requestAsOperator } from "../../shared/http.js";
import { onPress } from "../../shared/input.js";
import { stopOnEscape } from "./commands.js";

// Each algorithm's marks and note, from the first look at its briefing until they are saved with a
// decision.
const drafts = new Map();

function drawBriefing(srcdoc) {
  // No script runs in the frame. Sharing its origin lets this page hear the keys pressed there.
  const frame = Object.assign(element("iframe", ""), {
    sandbox: "allow-same-origin",
    title: "Briefing",
    srcdoc,
  });
  frame.onload = () => stopOnEscape(frame.contentDocument);
  return frame;
}

function drawMarks(marks) {
  byId("marks").replaceChildren(
    ...marks.map(({ state, objection }, index) => {
      const remove = onPress(element("button", "", "Remove"), async () => {
        marks.splice(index, 1);
        drawMarks(marks);
      });
      return element("li", "", `${state} (${objection})`, remove);
    }),
  );
}

// `saved` is the policy's latest review, if it has one.
export async function showReview(algorithm, saved, command) {
  const { pages, states } = await (
    await requestAsOperator(`/briefing?${new URLSearchParams({ algorithm })}`)
  ).json();
  if (!drafts.has(algorithm))
    drafts.set(algorithm, { marks: [...(saved?.marks ?? [])], text: saved?.note ?? "" });
  const [dialog, draft] = [byId("review"), drafts.get(algorithm)];
  const status = saved ? ` (${saved.approved ? "approved" : "declined"})` : "";
  byId("reviewed").textContent = `The ${algorithm} policy's critical states${status}`;
  byId("briefings").replaceChildren(...pages.map(drawBriefing));
  byId("states").replaceChildren(...states.map((state) => element("option", "", state)));
  byId("state").value = "";
  byId("verdict-note").value = draft.text;
  drawMarks(draft.marks);

  function mark() {
    const state = byId("state").value.trim();
    if (state) draft.marks.push({ state, objection: byId("objection").value });
    byId("state").value = "";
    drawMarks(draft.marks);
  }
  byId("mark").onclick = mark;
  byId("verdict-note").oninput = ({ target }) => (draft.text = target.value);
  byId("put-away").onclick = () => dialog.close();
  for (const action of ["approve", "decline"]) {
    onPress(byId(action), async () => {
      mark();
      if (!(await command({ action, name: algorithm, ...draft }))) return;
      drafts.delete(algorithm);
      dialog.close();
    });
  }
  // Not modal, so that Stop still halts the arm.
  dialog.show();
  scrollTo(0, 0);
}
