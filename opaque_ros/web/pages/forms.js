// Draws a study's page of text, pictures and questions, for the in-person and the online studies alike.

import { byId, element, secondsBetween, tabMemory, verbatim } from "./dom.js";
import { perform } from "./input.js";
import { image, prose } from "./markup.js";
import { drawQuestion } from "./questions.js";
import { say } from "./words.js";

const FILM_MS = 1500;

// A film holds back the button until it has played through once, and `wait` says so.
function drawPictures({ pictures, film }, button, wait) {
  const figures = pictures.map(({ source, caption }) =>
    element("figure", "", image(source, caption)));
  const gallery = element("div", film ? "film" : "gallery", ...figures);
  const play = (frame) => {
    figures.forEach((figure, at) => (figure.hidden = at !== frame % figures.length));
    const seconds = Math.ceil(((figures.length - frame) * FILM_MS) / 1000);
    if (seconds >= 0) {
      button.disabled = seconds > 0;
      wait.textContent = seconds ? say("watch", { seconds }) : "";
    }
    setTimeout(() => gallery.isConnected && play(frame + 1), FILM_MS);
  };
  if (film && figures.length) play(0);
  return gallery;
}

function drawCompletion({ code, url }) {
  const parts = code ? [element("p", "", `${say("completion_code")} `, verbatim(code, "code"))] : [];
  if (url) parts.push(Object.assign(element("a", "return", say("return_link")), { href: url }));
  return parts;
}

// The one half-filled form that this tab keeps. Online, the consent form is nobody's yet, and is not kept.
const draft = tabMemory("draft");
const identityOf = ({ ticket, questions, resumable }) => ticket && !resumable && JSON.stringify([ticket, questions]);
const draftFor = (page) => (identityOf(page) && draft.read()?.form === identityOf(page) ? draft.read() : null);

// Call this for every page, so that nothing typed outlasts its own.
export function dropOtherDrafts(page) {
  if (!draftFor(page)) draft.write(null);
}

// Gives a form's prose anew, and leaves its answers alone.
export function redrawText(form, page) {
  form.querySelector(":scope > .prose").replaceWith(prose(page.text));
}

// `send` takes the answers with their response times. It resolves once the next page shows, or rejects with the reason.
export function drawForm(page, send) {
  const kept = draftFor(page);
  const shownAt = performance.now();
  const elapsed = () => (kept?.seconds ?? 0) + secondsBetween(shownAt, performance.now());
  const button = element("button", "primary", say("continue"));
  const problem = Object.assign(element("p", "problem"), { role: "alert" });
  const notice = Object.assign(element("div", "notice", ...(page.notice ? [prose(page.notice)] : [])), { role: "alert" });
  const wait = element("p", "wait quiet");
  const questions = page.questions.map((question) => drawQuestion(question, page.abilities));
  const asked = element("div", "questions", ...questions.map(({ set }) => set));
  const heading = page.heading ? [element("h2", "", page.heading)] : [];
  const form = element("form", "sheet", ...heading, notice, prose(page.text), drawPictures(page, button, wait));
  form.append(asked, ...drawCompletion(page.completion));
  if (!page.ended) form.append(problem, wait, button);

  // The seconds at which each answer was last changed.
  const changedAt = kept?.changedAt ?? questions.map(() => null);
  kept?.entries.forEach((entry, index) => questions[index].write(entry));
  questions.forEach(({ set }, index) => set.addEventListener("input", () => {
    changedAt[index] = elapsed();
    problem.textContent = "";
    const entries = questions.map(({ read }) => read());
    if (identityOf(page)) draft.write({ form: identityOf(page), entries, changedAt, seconds: elapsed() });
  }));

  function pointOut({ set, fault }) {
    set.append(problem);
    problem.textContent = fault();
    set.querySelector("input, textarea").focus();
    set.scrollIntoView({ block: "nearest" });
  }

  async function submit() {
    const answers = Object.fromEntries(page.questions.map(({ id }, index) => [id, questions[index].answer()]));
    const sentAt = elapsed();
    const seconds = [sentAt, ...changedAt.map((then) => then ?? sentAt)];
    problem.textContent = "";
    wait.before(problem);
    wait.textContent = say("saving");
    // A change made from here on would be on screen, and not in the store.
    asked.inert = true;
    await send({ answers, seconds }).catch((error) => (problem.textContent = error.message));
    asked.inert = false;
    wait.textContent = "";
  }

  // Left on, a browser offers what the last person typed, and refills a reloaded form behind the draft's back.
  Object.assign(form, { noValidate: true, autocomplete: "off" });
  form.onsubmit = (event) => {
    event.preventDefault();
    const faulty = questions.find(({ fault }) => fault());
    if (faulty) pointOut(faulty);
    else perform(button, submit);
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
  details.replaceChildren(element("summary", "", say("title_instructions")), prose(text));
}
