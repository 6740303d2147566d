// Answers that are given by sliding: belief probes, and scales with too many points for buttons.
// Each is a field, as questions.js describes it. None has a value, or shows a knob, until it is
// touched.

import { element } from "../../shared/dom.js";
import { displayName, formatNumber, translate } from "../../shared/translation.js";

const TOTAL_PERCENT = 100;
// A scale's line is numbered at its ends, and between them in as many of these equal parts as fit
// its points.
const NUMBERED_PARTS = [4, 5, 3, 2, 1];

const percent = (share) => translate("percent", { share: formatNumber(Number(share.toFixed(1))) });
const asAnswer = (shares) => shares.map((share) => Number(share.toFixed(2))).join(" ");
const isUntouched = (part) => Boolean(part.closest(".untouched"));

export const typeLabel = (type, abilities) =>
  element(
    "span",
    "",
    displayName(type),
    ...(abilities[type] ? [" ", element("small", "ability", abilities[type])] : []),
  );

// A browser reports no input for a touch on the hidden knob, and some none for a tap on the line.
function takeFirstTouch({ target: slider, clientX, detail }) {
  if (!isUntouched(slider) || !detail) return;
  const { left, width } = slider.getBoundingClientRect();
  const share = (clientX - left) / width;
  slider.value = slider.max * (getComputedStyle(slider).direction === "rtl" ? 1 - share : share);
  slider.dispatchEvent(new Event("input", { bubbles: true }));
}

const range = (max, ariaLabel) =>
  Object.assign(element("input", ""), {
    type: "range",
    min: 0,
    max,
    value: max / 2,
    ariaLabel,
    onclick: takeFirstTouch,
  });

// One slider over `answers`. `describe` gives the text for an index.
function drawLine(answers, label, describe, ...under) {
  const slider = range(answers.length - 1, label);
  const reading = element("p", "reading");
  const line = element("div", "slider", reading, slider, ...under);
  function show(index) {
    line.classList.toggle("untouched", index < 0);
    slider.value = index < 0 ? slider.max / 2 : index;
    slider.ariaValueText = reading.textContent =
      index < 0 ? translate("untouched") : describe(index);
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
  const ticks = element(
    "div",
    "ticks quiet",
    ...numbered.map((point) => element("span", "", formatNumber(point))),
  );
  return drawLine(points.map(String), label, (index) => formatNumber(points[index]), ticks, ends);
}

export function drawSlider(types, label, abilities) {
  const sharesAt = (index) => [TOTAL_PERCENT - index, index];
  const answers = Array.from({ length: TOTAL_PERCENT + 1 }, (_, index) =>
    asAnswer(sharesAt(index)),
  );
  const describe = (index) =>
    sharesAt(index)
      .map((share, side) => `${displayName(types[side])} ${percent(share)}`)
      .join(", ");
  const field = drawLine(
    answers,
    label,
    describe,
    element("div", "ends", ...types.map((type) => typeLabel(type, abilities))),
  );
  return {
    ...field,
    controls: [element("p", "help quiet", translate("slider_help")), ...field.controls],
  };
}

// What one slider gains comes from those that were never moved, and then from the one moved longest
// ago. So setting each in turn gives exactly the shares that were meant.
function rebalance(shares, moved, share, earlier) {
  const unmoved = [...shares.keys()].filter((index) => index !== moved && !earlier.includes(index));
  let left = TOTAL_PERCENT - (shares[moved] = share);
  for (const index of [...earlier].reverse()) left -= shares[index] = Math.min(shares[index], left);
  for (const index of unmoved) shares[index] = left / unmoved.length;
  if (!unmoved.length) shares[earlier[0]] += left;
}

export function drawShares(types, abilities) {
  const sliders = types.map((type) => range(TOTAL_PERCENT, displayName(type)));
  const readouts = types.map(() => element("span", "share"));
  const rows = types.map((type, index) =>
    element("div", "", typeLabel(type, abilities), sliders[index], readouts[index]),
  );
  const reading = element("p", "reading");
  const group = element("div", "", reading, element("div", "shares", ...rows));
  let [shares, order] = [[], []];

  function show(isTouched) {
    group.classList.toggle("untouched", !isTouched);
    reading.textContent = isTouched ? "" : translate("untouched");
    shares.forEach((share, index) => {
      sliders[index].value = share;
      readouts[index].textContent = isTouched ? percent(share) : "";
      sliders[index].ariaValueText = readouts[index].textContent || reading.textContent;
    });
  }
  function write(answer) {
    [shares, order] = [
      answer ? answer.split(" ").map(Number) : types.map(() => TOTAL_PERCENT / types.length),
      [],
    ];
    show(Boolean(answer));
  }
  sliders.forEach(
    (slider, index) =>
      (slider.oninput = () => {
        const earlier = order.filter((other) => other !== index);
        if (types.length > 1) rebalance(shares, index, slider.valueAsNumber, earlier);
        order = [...earlier, index];
        show(true);
      }),
  );
  write("");
  const help = element("p", "help quiet", translate("shares_help"));
  return {
    controls: [help, group],
    read: () => (isUntouched(group) ? "" : asAnswer(shares)),
    write,
  };
}
