// Draws a study's page of text, pictures and questions, for the in-person and the online studies alike.

import { element } from "./dom.js";

const FILM_MS = 1500;

const paragraphs = (text) => text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => element("p", "", part));
const image = (src, alt) => Object.assign(element("img", ""), { src, alt });

function drawQuestion({ id, text, choices, scale, between, optional, picture, caption }) {
  const input = (tag, properties) => Object.assign(element(tag, ""), { name: id, required: !optional }, properties);
  const option = (value) => element("label", "option", input("input", { type: "radio", value }), element("span", "", value));
  const set = element("fieldset", picture ? "pictured" : "", element("legend", "", text + (optional ? " (optional)" : "")));
  if (picture) set.append(image(picture, caption));
  if (scale) {
    const ends = scale.map((end, at) => element("span", "", `${at ? 7 : 1}: ${end}`));
    set.append(element("div", "options scale", ...[..."1234567"].map(option)), element("div", "ends quiet", ...ends));
  } else if (choices.length) {
    set.append(element("div", "options", ...choices.map(option)));
  } else if (between) {
    set.append(input("input", { type: "number", min: between[0], max: between[1], step: "any", ariaLabel: text }));
  } else {
    set.append(input("textarea", { maxLength: 2000, rows: 3, ariaLabel: text }));
  }
  return set;
}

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
      wait.textContent = seconds ? `Please watch the whole drive. You can continue in ${seconds} seconds.` : "";
    }
    setTimeout(() => gallery.isConnected && play(frame + 1), FILM_MS);
  };
  if (film && figures.length) play(0);
  return gallery;
}

function drawCompletion({ code, url }) {
  const parts = code ? [element("p", "", "Your completion code: ", element("strong", "code", code))] : [];
  if (url) parts.push(Object.assign(element("a", "return", "Return to the recruiting site"), { href: url }));
  return parts;
}

// `send` takes the answers and resolves once they are sent, or rejects with the reason.
export function drawForm(page, send) {
  const button = element("button", "primary", "Continue");
  const problem = Object.assign(element("p", "problem"), { role: "alert" });
  const notice = Object.assign(element("p", "notice", page.notice), { role: "alert" });
  const wait = element("p", "wait quiet");
  const form = element("form", "sheet", notice, ...paragraphs(page.text), drawPictures(page, button, wait));
  form.append(element("div", "questions", ...page.questions.map(drawQuestion)), ...drawCompletion(page.completion));
  if (!page.ended) form.append(problem, wait, button);
  form.onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    problem.textContent = "";
    wait.textContent = "Saving your answers. The study goes on as soon as that is done.";
    await send(Object.fromEntries(new FormData(form))).catch((error) => (problem.textContent = error.message));
    button.disabled = false;
    wait.textContent = "";
  };
  return form;
}
