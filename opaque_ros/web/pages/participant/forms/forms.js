// Draws a study's page of text, pictures and questions, for the in-person and the online studies
// alike.

import { byId, element, secondsBetween, sessionValue, untranslated } from "../../shared/dom.js";
import { runOnce } from "../../shared/input.js";
import { translate } from "../../shared/translation.js";
import { drawParagraphs, image } from "./markup.js";
import { drawQuestion } from "./questions.js";

const FILM_MS = 1500;

// A slide show disables the button until it has played through once. `wait` shows the time left.
function drawPictures({ pictures, film }, button, wait) {
  const figures = pictures.map(({ source, caption }) =>
    element("figure", "", image(source, caption)),
  );
  const gallery = element("div", film ? "film" : "gallery", ...figures);
  const play = (frame) => {
    figures.forEach((figure, index) => (figure.hidden = index !== frame % figures.length));
    const seconds = Math.ceil(((figures.length - frame) * FILM_MS) / 1000);
    if (seconds >= 0) {
      button.disabled = seconds > 0;
      wait.textContent = seconds ? translate("watch", { seconds }) : "";
    }
    setTimeout(() => gallery.isConnected && play(frame + 1), FILM_MS);
  };
  if (film && figures.length) play(0);
  return gallery;
}

function drawCompletion({ code, url }) {
  const parts = code
    ? [element("p", "", `${translate("completion_code")} `, untranslated(code, "code"))]
    : [];
  if (url)
    parts.push(Object.assign(element("a", "return", translate("return_link")), { href: url }));
  return parts;
}

// The half-filled form, kept across a reload. The online consent form belongs to no participant
// yet, so it is not kept.
const draft = sessionValue("draft");
const identityOf = ({ ticket, questions, resumable }) =>
  ticket && !resumable && JSON.stringify([ticket, questions]);
const draftFor = (page) =>
  identityOf(page) && draft.read()?.form === identityOf(page) ? draft.read() : null;

// Call this for every page, so that nothing typed carries over to another.
export function dropOtherDrafts(page) {
  if (!draftFor(page)) draft.write(null);
}

// Redraws a form's text, and keeps its answers.
export function redrawText(form, page) {
  form.querySelector(":scope > .prose").replaceWith(drawParagraphs(page.text));
}

// `send` takes the answers with their response times. It resolves once the next page shows, or
// rejects with the reason.
export function drawForm(page, send) {
  const saved = draftFor(page);
  const shownAt = performance.now();
  const elapsed = () => (saved?.seconds ?? 0) + secondsBetween(shownAt, performance.now());
  const button = element("button", "primary", translate("continue"));
  const problem = Object.assign(element("p", "problem"), { role: "alert" });
  const notice = Object.assign(
    element("div", "notice", ...(page.notice ? [drawParagraphs(page.notice)] : [])),
    { role: "alert" },
  );
  const wait = element("p", "wait quiet");
  const questions = page.questions.map((question) => drawQuestion(question, page.abilities));
  const questionList = element("div", "questions", ...questions.map(({ set }) => set));
  const heading = page.heading ? [element("h2", "", page.heading)] : [];
  const form = element(
    "form",
    "sheet",
    ...heading,
    notice,
    drawParagraphs(page.text),
    drawPictures(page, button, wait),
  );
  form.append(questionList, ...drawCompletion(page.completion));
  if (!page.ended) form.append(problem, wait, button);

  // The seconds at which each answer was last changed.
  const changedAt = saved?.changedAt ?? questions.map(() => null);
  saved?.entries.forEach((entry, index) => questions[index].write(entry));
  questions.forEach(({ set }, index) =>
    set.addEventListener("input", () => {
      changedAt[index] = elapsed();
      problem.textContent = "";
      const entries = questions.map(({ read }) => read());
      if (identityOf(page))
        draft.write({ form: identityOf(page), entries, changedAt, seconds: elapsed() });
    }),
  );

  function showInvalid({ set, fault }) {
    set.append(problem);
    problem.textContent = fault();
    set.querySelector("input, textarea").focus();
    set.scrollIntoView({ block: "nearest" });
  }

  async function submit() {
    const answers = Object.fromEntries(
      page.questions.map(({ id }, index) => [id, questions[index].answer()]),
    );
    const sentAt = elapsed();
    const seconds = [sentAt, ...changedAt.map((then) => then ?? sentAt)];
    problem.textContent = "";
    wait.before(problem);
    wait.textContent = translate("saving");
    // A change made from here on would be on screen, and not in the store.
    questionList.inert = true;
    await send({ answers, seconds }).catch((error) => (problem.textContent = error.message));
    questionList.inert = false;
    wait.textContent = "";
  }

  // Autocomplete would offer what the last person typed, and refill a reloaded form without
  // updating the draft.
  Object.assign(form, { noValidate: true, autocomplete: "off" });
  form.onsubmit = (event) => {
    event.preventDefault();
    const invalid = questions.find(({ fault }) => fault());
    if (invalid) showInvalid(invalid);
    else runOnce(button, submit);
  };
  return form;
}

// Fills the page's `details` of that id, and leaves it open or closed as it was.
export function drawInstructions(text) {
  const details = byId("instructions");
  details.hidden = !text;
  if (details.dataset.text === text) return;
  details.dataset.text = text;
  details.open = false;
  details.replaceChildren(
    element("summary", "", translate("title_instructions")),
    drawParagraphs(text),
  );
}
