// Answers that are given by sliding: belief probes, and scales with too many points for buttons.
// Each is a field, as questions.js describes it. None has a value, or shows a knob, until it is touched.

import { element, number } from "./dom.js";
import { named, say } from "./words.js";

const WHOLE = 100;
// A scale's line is numbered at its ends, and between them in as many of these equal parts as fit its points.
const NUMBERED_PARTS = [4, 5, 3, 2, 1];

const percent = (share) => say("percent", { share: number(Number(share.toFixed(1))) });
const asAnswer = (shares) => shares.map((share) => Number(share.toFixed(2))).join(" ");
const isUntouched = (part) => Boolean(part.closest(".untouched"));

export const typeLabel = (type, abilities) =>
  element("span", "", named(type), ...(abilities[type] ? [" ", element("small", "ability", abilities[type])] : []));

// A browser reports no input for a touch on the hidden knob, and some none for a tap on the line.
function takeFirstTouch({ target: slider, clientX, detail }) {
  if (!isUntouched(slider) || !detail) return;
  const { left, width } = slider.getBoundingClientRect();
  const share = (clientX - left) / width;
  slider.value = slider.max * (getComputedStyle(slider).direction === "rtl" ? 1 - share : share);
  slider.dispatchEvent(new Event("input", { bubbles: true }));
}

const range = (max, ariaLabel) =>
  Object.assign(element("input", ""), { type: "range", min: 0, max, value: max / 2, ariaLabel, onclick: takeFirstTouch });

// One slider over `answers`. `describe` words the one at an index.
function drawLine(answers, label, describe, ...under) {
  const slider = range(answers.length - 1, label);
  const reading = element("p", "reading");
  const line = element("div", "slider", reading, slider, ...under);
  function show(index) {
    line.classList.toggle("untouched", index < 0);
    slider.value = index < 0 ? slider.max / 2 : index;
    slider.ariaValueText = reading.textContent = index < 0 ? say("untouched") : describe(index);
  }
  slider.oninput = () => show(slider.valueAsNumber);
  show(-1);
  return {
    controls: [line],
    read: () => (isUntouched(line) ? "" : answers[slider.valueAsNumber]),
    write: (answer) => show(answers.indexOf(answer)),
  };
}

export function drawFineScale(points, label, ends) {
  const parts = NUMBERED_PARTS.find((count) => (points.length - 1) % count === 0);
  const numbered = points.filter((_, index) => (index * parts) % (points.length - 1) === 0);
  const ticks = element("div", "ticks quiet", ...numbered.map((point) => element("span", "", number(point))));
  return drawLine(points.map(String), label, (index) => number(points[index]), ticks, ends);
}

export function drawSlider(types, label, abilities) {
  const sharesAt = (index) => [WHOLE - index, index];
  const answers = Array.from({ length: WHOLE + 1 }, (_, index) => asAnswer(sharesAt(index)));
  const describe = (index) => sharesAt(index).map((share, at) => `${named(types[at])} ${percent(share)}`).join(", ");
  const field = drawLine(answers, label, describe, element("div", "ends", ...types.map((type) => typeLabel(type, abilities))));
  return { ...field, controls: [element("p", "help quiet", say("slider_help")), ...field.controls] };
}

// What one slider gains comes from those that were never moved, and then from the one moved longest ago.
// So setting each in turn gives exactly the shares that were meant.
function rebalance(shares, moved, share, earlier) {
  const unmoved = [...shares.keys()].filter((at) => at !== moved && !earlier.includes(at));
  let left = WHOLE - (shares[moved] = share);
  for (const at of [...earlier].reverse()) left -= shares[at] = Math.min(shares[at], left);
  for (const at of unmoved) shares[at] = left / unmoved.length;
  if (!unmoved.length) shares[earlier[0]] += left;
}

export function drawShares(types, abilities) {
  const sliders = types.map((type) => range(WHOLE, named(type)));
  const figures = types.map(() => element("span", "share"));
  const rows = types.map((type, at) => element("div", "", typeLabel(type, abilities), sliders[at], figures[at]));
  const reading = element("p", "reading");
  const whole = element("div", "", reading, element("div", "shares", ...rows));
  let [shares, order] = [[], []];

  function show(isTouched) {
    whole.classList.toggle("untouched", !isTouched);
    reading.textContent = isTouched ? "" : say("untouched");
    shares.forEach((share, at) => {
      sliders[at].value = share;
      figures[at].textContent = isTouched ? percent(share) : "";
      sliders[at].ariaValueText = figures[at].textContent || reading.textContent;
    });
  }
  function write(answer) {
    [shares, order] = [answer ? answer.split(" ").map(Number) : types.map(() => WHOLE / types.length), []];
    show(Boolean(answer));
  }
  sliders.forEach((slider, at) => (slider.oninput = () => {
    const earlier = order.filter((other) => other !== at);
    if (types.length > 1) rebalance(shares, at, slider.valueAsNumber, earlier);
    order = [...earlier, at];
    show(true);
  }));
  write("");
  const help = element("p", "help quiet", say("shares_help"));
  return { controls: [help, whole], read: () => (isUntouched(whole) ? "" : asAnswer(shares)), write };
}
