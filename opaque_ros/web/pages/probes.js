// Belief probes. Each gives its controls, and `percentages`, which has one for each type. All start out equal.

import { element, number } from "./dom.js";
import { named, say } from "./words.js";

const WHOLE = 100;
const percent = (share) => say("percent", { share: number(Number(share.toFixed(1))) });
const range = () => Object.assign(element("input", ""), { type: "range", min: 0, max: WHOLE });

export function drawSlider(types, label) {
  const slider = Object.assign(range(), { value: WHOLE / 2, ariaLabel: label });
  const percentages = () => [WHOLE - slider.valueAsNumber, slider.valueAsNumber];
  const ends = types.map(() => element("span", ""));
  slider.oninput = () => {
    percentages().forEach((share, at) => (ends[at].textContent = `${named(types[at])} ${percent(share)}`));
    slider.ariaValueText = ends.map((end) => end.textContent).join(", ");
  };
  slider.oninput();
  const help = element("p", "help quiet", say("slider_help"));
  return { controls: [help, element("div", "slider", slider, element("div", "ends", ...ends))], percentages };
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

export function drawShares(types) {
  const shares = types.map(() => WHOLE / types.length);
  const [sliders, figures] = [types.map(range), types.map(() => element("span", "share"))];
  let order = [];
  const show = () => shares.forEach((share, at) => {
    sliders[at].value = share;
    sliders[at].ariaValueText = figures[at].textContent = percent(share);
  });
  const rows = types.map((type, at) => {
    sliders[at].ariaLabel = named(type);
    sliders[at].oninput = () => {
      const earlier = order.filter((other) => other !== at);
      if (types.length > 1) rebalance(shares, at, sliders[at].valueAsNumber, earlier);
      order = [...earlier, at];
      show();
    };
    return element("label", "", element("span", "", named(type)), sliders[at], figures[at]);
  });
  show();
  const help = element("p", "help quiet", say("shares_help"));
  return { controls: [help, element("div", "shares", ...rows)], percentages: () => shares };
}
