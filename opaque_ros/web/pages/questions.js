// One question of a form: its controls, and what has been answered.

import { element, number } from "./dom.js";
import { bare, image, phrase } from "./markup.js";
import { drawShares, drawSlider } from "./probes.js";
import { named, say } from "./words.js";

const MAX_ANSWER = 2000;
// A scale with more points than this numbers only every few, as a ruler does.
const MOST_NUMBERED = 11;
// The server names a scale's points to this many digits.
const DIGITS = 6;

function pointsOf({ points, numbers }) {
  const [first, last] = numbers ?? [1, points];
  return Array.from({ length: points }, (_, at) => Number((first + ((last - first) * at) / (points - 1)).toPrecision(DIGITS)));
}

function drawScale(question, option) {
  const [points, { scale, labels }] = [pointsOf(question), question];
  const options = points.map((point, at) => option(point, element("span", "point", number(point)), ...labels.slice(at, at + 1).map(phrase)));
  const ends = [points[0], points.at(-1)].map((point, at) => element("span", "", `${number(point)}: `, phrase(scale[at])));
  if (labels.length) return [element("div", "options scale labelled", ...options)];
  const isFine = points.length > MOST_NUMBERED;
  const every = [5, 4, 3, 2].find((gap) => (points.length - 1) % gap === 0) ?? points.length - 1;
  if (isFine) options.forEach((each, at) => each.classList.toggle("minor", at % every > 0));
  return [element("div", `options scale ${isFine ? "fine" : ""}`, ...options), element("div", "ends quiet", ...ends)];
}

// Gives `controls` and, for a probe, its `percentages`.
function drawControls(question) {
  const { id, text, choices, scale, between, optional, probe } = question;
  const input = (tag, properties) => Object.assign(element(tag, ""), { name: id, required: !optional }, properties);
  const option = (value, ...label) => element("label", "option", input("input", { type: "radio", value }), ...label);
  const only = (control) => ({ controls: [control] });
  if (probe === "slider") return drawSlider(choices, bare(text));
  if (probe === "shares") return drawShares(choices);
  if (scale) return { controls: drawScale(question, option) };
  if (choices.length) return only(element("div", "options", ...choices.map((each) => option(each, probe ? named(each) : phrase(each)))));
  if (between) return only(input("input", { type: "number", min: between[0], max: between[1], step: "any", ariaLabel: bare(text) }));
  return only(input("textarea", { maxLength: MAX_ANSWER, rows: 3, ariaLabel: bare(text) }));
}

// `changed` is when the answer last was, if ever. `fault` words what is wrong with it, as a browser would in its own language.
export function drawQuestion(question) {
  const { id, text, between, optional, picture, caption } = question;
  const { controls, percentages } = drawControls(question);
  const legend = element("legend", "", phrase(text), optional ? ` ${say("optional")}` : "");
  const set = element("fieldset", picture ? "pictured" : "", legend, ...(picture ? [image(picture, caption)] : []), ...controls);
  const drawn = {
    set,
    changed: null,
    answer() {
      if (!percentages) return new FormData(set.form).get(id) ?? "";
      return optional && !drawn.changed ? "" : percentages().map((share) => Number(share.toFixed(2))).join(" ");
    },
    fault() {
      const validity = set.querySelector(":invalid")?.validity;
      if (!validity) return "";
      if (validity.valueMissing && !validity.badInput) return say("unanswered", { question: bare(text) });
      return say("out_of_range", { low: number(between[0]), high: number(between[1]), question: bare(text) });
    },
  };
  set.oninput = () => (drawn.changed = performance.now());
  return drawn;
}
