// Draws blocks. Every name is set as text, and a colour is always named in words too.

import { element } from "./dom.js";

const PAINTS = new Map([["red", "#d9362f"], ["green", "#1c8543"], ["blue", "#2f66e0"], ["yellow", "#f5c926"]]);
const UNKNOWN = "#59657a";
const swatch = document.createElement("canvas").getContext("2d");

// The last word of the name that CSS knows as a colour, as #rrggbb: the canvas ignores what it cannot parse.
function paintOf(name) {
  swatch.fillStyle = UNKNOWN;
  for (const word of name.toLowerCase().split(/[^a-z]+/)) swatch.fillStyle = PAINTS.get(word) ?? word;
  return swatch.fillStyle.startsWith("#") ? swatch.fillStyle : UNKNOWN;
}

export function block(name, tag = "span") {
  const made = element(tag, "block", name);
  const paint = paintOf(name);
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(paint.slice(at, at + 2), 16));
  made.style.background = paint;
  made.style.color = 0.299 * red + 0.587 * green + 0.114 * blue > 150 ? "#10141b" : "#fff";
  return made;
}
