// Draws a study's page of text, pictures and questions, for the in-person and the online studies alike.

import { element, secondsBetween } from "./dom.js";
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
  const parts = code ? [element("p", "", `${say("completion_code")} `, element("strong", "code", code))] : [];
  if (url) parts.push(Object.assign(element("a", "return", say("return_link")), { href: url }));
  return parts;
}

// `send` takes the answers with their response times, and resolves once they are sent or rejects with the reason.
export function drawForm(page, send) {
  const shown = performance.now();
  const button = element("button", "primary", say("continue"));
  const problem = Object.assign(element("p", "problem"), { role: "alert" });
  const notice = Object.assign(element("div", "notice", ...(page.notice ? [prose(page.notice)] : [])), { role: "alert" });
  const wait = element("p", "wait quiet");
  const questions = page.questions.map(drawQuestion);
  const heading = page.heading ? [element("h2", "", page.heading)] : [];
  const form = element("form", "sheet", ...heading, notice, prose(page.text), drawPictures(page, button, wait));
  form.append(element("div", "questions", ...questions.map(({ set }) => set)), ...drawCompletion(page.completion));
  if (!page.ended) form.append(problem, wait, button);

  function pointOut({ set, fault }) {
    set.append(problem);
    problem.textContent = fault();
    set.querySelector(":invalid").focus();
    set.scrollIntoView({ block: "nearest" });
  }

  form.noValidate = true;
  form.oninput = () => (problem.textContent = "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const faulty = questions.find(({ fault }) => fault());
    if (faulty) return pointOut(faulty);
    const sent = performance.now();
    const answers = Object.fromEntries(page.questions.map(({ id }, at) => [id, questions[at].answer()]));
    const seconds = [sent, ...questions.map(({ changed }) => changed ?? sent)].map((then) => secondsBetween(shown, then));
    button.disabled = true;
    problem.textContent = "";
    wait.before(problem);
    wait.textContent = say("saving");
    await send({ answers, seconds }).catch((error) => (problem.textContent = error.message));
    button.disabled = false;
    wait.textContent = "";
  };
  return form;
}
