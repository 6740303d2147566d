// Draws blocks. Every name is set as text, and a colour is always named in words too.

import { element } from "./dom.js";
import { named } from "./words.js";

const PAINTS = new Map([["red", "#d9362f"], ["green", "#1c8543"], ["blue", "#2f66e0"], ["yellow", "#f5c926"]]);
const UNKNOWN = "#59657a";
// The luminance at which black and white letters stand out equally, both by more than the 4.5 that WCAG asks for.
const MID_LUMINANCE = 0.179;
// A name with more letters than this is set smaller, down to a share of its size, so that it fits the same block.
const FITTING_LETTERS = 6;
const SMALLEST = 0.6;
const swatch = document.createElement("canvas").getContext("2d");

let told = new Map();

// From now on a block has its game's colour, or else the one that the camera learnt for it.
export function useColours(blocks, learnt = {}) {
  const given = blocks.filter(({ colour }) => colour).map(({ name, colour }) => [name, colour]);
  told = new Map([...Object.entries(learnt), ...given].map(([name, colour]) => [name.toLowerCase(), colour]));
}

// As #rrggbb. Failing a colour that was told, it is the name's last colour word: the canvas ignores what is none.
function paintOf(name) {
  const folded = name.toLowerCase();
  swatch.fillStyle = UNKNOWN;
  for (const word of folded.split(/[^a-z]+/)) swatch.fillStyle = PAINTS.get(word) ?? word;
  if (told.has(folded)) swatch.fillStyle = told.get(folded);
  return swatch.fillStyle.startsWith("#") ? swatch.fillStyle : UNKNOWN;
}

function luminance(paint) {
  const linear = (share) => (share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = [1, 3, 5].map((at) => linear(parseInt(paint.slice(at, at + 2), 16) / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function lettering(words) {
  if (words.length <= FITTING_LETTERS) return words;
  const smaller = element("span", "", words);
  smaller.style.fontSize = `${Math.max(SMALLEST, FITTING_LETTERS / words.length)}em`;
  return smaller;
}

export function block(name, tag = "span") {
  const made = element(tag, "block", lettering(named(name)));
  const paint = paintOf(name);
  made.style.background = paint;
  made.style.color = luminance(paint) > MID_LUMINANCE ? "#000" : "#fff";
  return made;
}
