// One question of a form.
//
// Every kind of question is a field: its `controls`, `read` for what has been entered, and `write`
// to put that back. A field starts empty, and reads as "" until someone enters something.

import { element } from "../../shared/dom.js";
import { formatNumber, translate } from "../../shared/translation.js";
import { drawInline, image, plainText } from "./markup.js";
import { drawFineScale, drawShares, drawSlider, typeLabel } from "./sliders.js";

const MAX_ANSWER = 2000;
// A scale is a row of buttons while that fits a phone: this many points, and this many characters
// of their numbers.
const MAX_BUTTONS = 11;
const MAX_ROW_CHARACTERS = 33;
// The server names a scale's points to this many digits.
const DIGITS = 6;

function pointsOf({ points, numbers }) {
  const [first, last] = numbers ?? [1, points];
  return Array.from({ length: points }, (_, index) =>
    Number((first + ((last - first) * index) / (points - 1)).toPrecision(DIGITS)),
  );
}

// `options` holds each one's value, and then what its label shows.
function drawOptions({ id }, className, options, ...under) {
  const radios = options.map(([value]) =>
    Object.assign(element("input", ""), { type: "radio", name: id, value }),
  );
  const labels = options.map(([, ...label], index) =>
    element("label", "option", radios[index], ...label),
  );
  return {
    controls: [element("div", `options ${className}`, ...labels), ...under],
    read: () => radios.find(({ checked }) => checked)?.value ?? "",
    write: (entry) => radios.forEach((radio) => (radio.checked = radio.value === entry)),
  };
}

function drawScale(question) {
  const [points, { scale, labels, text }] = [pointsOf(question), question];
  const options = points.map((point, index) => [
    point,
    element("span", "point", formatNumber(point)),
    ...labels.slice(index, index + 1).map(drawInline),
  ]);
  if (labels.length) return drawOptions(question, "scale labelled", options);
  const ends = element(
    "div",
    "ends quiet",
    ...[points[0], points.at(-1)].map((point, index) =>
      element("span", "", `${formatNumber(point)}: `, drawInline(scale[index])),
    ),
  );
  const width = points.length * Math.max(...points.map((point) => formatNumber(point).length));
  const fits = points.length <= MAX_BUTTONS && width <= MAX_ROW_CHARACTERS;
  return fits
    ? drawOptions(question, "scale", options, ends)
    : drawFineScale(points, plainText(text), ends);
}

function drawTyped({ id, text }, tag, properties) {
  const control = Object.assign(
    element(tag, ""),
    { name: id, ariaLabel: plainText(text), maxLength: MAX_ANSWER },
    properties,
  );
  return {
    controls: [control],
    read: () => control.value,
    write: (entry) => (control.value = entry),
    isTyped: true,
  };
}

function drawField(question, abilities) {
  const { text, choices, scale, between, probe } = question;
  if (probe === "slider") return drawSlider(choices, plainText(text), abilities);
  if (probe === "shares") return drawShares(choices, abilities);
  if (scale) return drawScale(question);
  if (choices.length)
    return drawOptions(
      question,
      "",
      choices.map((choice) => [choice, probe ? typeLabel(choice, abilities) : drawInline(choice)]),
    );
  // A browser's own number field drops a decimal comma. A phone's decimal keypad may have no minus.
  if (between)
    return drawTyped(question, "input", {
      type: "text",
      inputMode: between[0] < 0 ? "text" : "decimal",
    });
  return drawTyped(question, "textarea", { rows: 3 });
}

// A typed number, with a decimal point. Either mark is taken, and so are full-width digits.
const withPoint = (entry) => entry.normalize("NFKC").replace("−", "-").replace(",", ".");
const isNumber = (entry) => /^[-+]?(\d+\.?\d*|\.\d+)$/.test(withPoint(entry));

// "1,500" in English, or "1.500" in German, may be either of two numbers.
function mayGroupThousands(entry) {
  const grouped = entry
    .normalize("NFKC")
    .match(/^[-+−]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*([.,]\d+)?$/);
  return Boolean(grouped) && !(grouped[1] === translate("decimal_mark") && isNumber(entry));
}

function validationError({ text, between, optional }, entry) {
  const question = plainText(text);
  if (!entry) return optional ? "" : translate("unanswered", { question });
  if (!between) return "";
  if (mayGroupThousands(entry)) return translate("ambiguous_number", { question });
  const [[low, high], value] = [between, Number(withPoint(entry))];
  const fits = isNumber(entry) && low <= value && value <= high;
  return fits
    ? ""
    : translate("out_of_range", { low: formatNumber(low), high: formatNumber(high), question });
}

// Gives the question's fieldset, which raises `input` at each change, and `read` and `write` as of
// its field. `fault` says what is wrong with the entry, and `answer` gives it as the server takes
// it.
export function drawQuestion(question, abilities = {}) {
  const { text, between, optional, picture, caption } = question;
  const { controls, read, write, isTyped } = drawField(question, abilities);
  const legend = element(
    "legend",
    "",
    drawInline(text),
    optional ? ` ${translate("optional")}` : "",
  );
  const set = element(
    "fieldset",
    picture ? "pictured" : "",
    legend,
    ...(picture ? [image(picture, caption)] : []),
    ...controls,
  );
  const clear = Object.assign(element("button", "clear", translate("clear")), {
    type: "button",
    disabled: true,
  });
  if (optional && !isTyped) set.append(clear);

  function change(entry) {
    write(entry);
    set.dispatchEvent(new Event("input"));
  }
  set.addEventListener("input", () => (clear.disabled = !read()));
  clear.onclick = () => {
    set.querySelector("input").focus();
    change("");
  };
  // A finger that comes down on a slider may move it, before the browser sees that the finger is
  // scrolling.
  let beforeTouch = "";
  set.addEventListener("pointerdown", () => (beforeTouch = read()));
  set.addEventListener("pointercancel", () => read() === beforeTouch || change(beforeTouch));

  return {
    set,
    read,
    write(entry) {
      write(entry);
      clear.disabled = !entry;
    },
    fault: () => validationError(question, read().trim()),
    answer: () => (between ? withPoint(read().trim()) : read()),
  };
}
