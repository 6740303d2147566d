// Draws blocks. Every name is set as text, and a colour is always named in words too.

import { element } from "./dom.js";
import { displayName } from "./translation.js";

const NAMED_COLOURS = new Map([
  ["red", "#d9362f"],
  ["green", "#1c8543"],
  ["blue", "#2f66e0"],
  ["yellow", "#f5c926"],
]);
const UNKNOWN_COLOUR = "#59657a";
// The luminance at which black and white letters stand out equally, both by more than the 4.5 that
// WCAG asks for.
const MID_LUMINANCE = 0.179;
// A name with more letters than this is set smaller, down to a share of its size, so that it fits
// the same block.
const FITTING_LETTERS = 6;
const MIN_FONT_SCALE = 0.6;
const swatch = document.createElement("canvas").getContext("2d");

let blockColours = new Map();

// Sets the blocks' colours: the game's where it gives one, or else the one that the camera learnt.
export function useColours(blocks, learnt = {}) {
  const given = blocks.filter(({ colour }) => colour).map(({ name, colour }) => [name, colour]);
  blockColours = new Map(
    [...Object.entries(learnt), ...given].map(([name, colour]) => [name.toLowerCase(), colour]),
  );
}

// As #rrggbb. A block with no colour set takes the last colour word in its name. The canvas parses
// the words, and ignores any that is not a CSS colour.
function colourOf(name) {
  const lowerCase = name.toLowerCase();
  swatch.fillStyle = UNKNOWN_COLOUR;
  for (const word of lowerCase.split(/[^a-z]+/)) swatch.fillStyle = NAMED_COLOURS.get(word) ?? word;
  if (blockColours.has(lowerCase)) swatch.fillStyle = blockColours.get(lowerCase);
  return swatch.fillStyle.startsWith("#") ? swatch.fillStyle : UNKNOWN_COLOUR;
}

function luminance(hex) {
  const linear = (channel) =>
    channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4;
  const [red, green, blue] = [1, 3, 5].map((index) =>
    linear(parseInt(hex.slice(index, index + 2), 16) / 255),
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function blockLabel(text) {
  if (text.length <= FITTING_LETTERS) return text;
  const smaller = element("span", "", text);
  smaller.style.fontSize = `${Math.max(MIN_FONT_SCALE, FITTING_LETTERS / text.length)}em`;
  return smaller;
}

export function blockElement(name, tag = "span") {
  const node = element(tag, "block", blockLabel(displayName(name)));
  const hex = colourOf(name);
  node.style.background = hex;
  node.style.color = luminance(hex) > MID_LUMINANCE ? "#000" : "#fff";
  return node;
}
