// The console's notes. The box follows whoever sits down, and what was being written stays with
// whom it was about.

import { byId, element, redrawIfChanged } from "../../shared/dom.js";

// Unsaved notes that are out of the box, by participant's id. The study's is under "".
const unsavedNotes = new Map();
let [subject, seated, session] = ["", null, null];

const nameOf = (id) => id || "the study";

function switchTo(next, { takesText }) {
  const text = byId("note").value;
  if (unsavedNotes.has(next) || !takesText) {
    if (text) unsavedNotes.set(subject, text);
    byId("note").value = unsavedNotes.get(next) ?? "";
    unsavedNotes.delete(next);
  }
  subject = next;
}

export function drawNotes(shown) {
  session = shown;
  const ids = session.participants.map(({ id }) => id).reverse();
  if (session.seated !== seated) switchTo((seated = session.seated), { takesText: false });
  // A cancelled enrolment takes its unsaved note with it.
  for (const id of unsavedNotes.keys()) if (id && !ids.includes(id)) unsavedNotes.delete(id);

  redrawIfChanged("about", ids, () => [
    ...ids.map((id) => new Option(`participant ${id}`, id)),
    new Option("the study, and no participant", ""),
  ]);
  if (byId("about").value !== subject) byId("about").value = subject;
  byId("filing").textContent = subject
    ? `Filed under ${subject}, and erased if they withdraw.`
    : "No withdrawal erases these. To write about the next participant, enrol them first.";
  byId("unsaved").textContent = unsavedNotes.size
    ? `Not saved yet: a note on ${[...unsavedNotes.keys()].map(nameOf).join(", ")}. Choose that under About.`
    : "";
  byId("add-note").textContent = `Add a note on ${nameOf(subject)}`;
  redrawIfChanged("notes", session.filed[subject] ?? [], (notes) =>
    notes.map((note) => element("li", "", note)),
  );
}

export async function addNote(command) {
  const [about, text] = [subject, byId("note").value];
  const done = await command({ action: "note", about, text });
  if (done && byId("note").value === text) byId("note").value = "";
}

// Choosing by hand says whom the words in the box are about.
byId("about").onchange = ({ target }) => {
  switchTo(target.value, { takesText: true });
  drawNotes(session);
};
