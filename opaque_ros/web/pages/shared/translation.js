// Translated text and numbers. A study's own text overrides the package's English.

import ENGLISH from "../english.js";

const mapOf = (record) => new Map(Object.entries(record));
let [words, names, trees] = [mapOf(ENGLISH), new Map(), new Map()];

// The parts of a message, with its {placeholders} filled. A value may be an element.
export function translateParts(key, values = {}) {
  const blanks = mapOf(values);
  return words
    .get(key)
    .split(/\{(\w+)\}/)
    .map((part, index) => (index % 2 ? (blanks.get(part) ?? `{${part}}`) : part));
}

export const translate = (key, values) => translateParts(key, values).join("").trim();
// What the study calls a game's move, block, type or axis.
export const displayName = (name) => names.get(name) ?? name;
// The parsed Markdown of a text, if it has any formatting.
export const markupTree = (text) => trees.get(text);

// Switches to a study's text, and fills every element that has `data-word` or `data-label`.
export function setPageText(pageText = { language: "en", words: {}, names: {}, formatted: {} }) {
  [words, names, trees] = [
    mapOf({ ...ENGLISH, ...pageText.words }),
    mapOf(pageText.names),
    mapOf(pageText.formatted),
  ];
  document.documentElement.lang = pageText.language;
  for (const node of document.querySelectorAll("[data-word]"))
    node.textContent = translate(node.dataset.word);
  for (const node of document.querySelectorAll("[data-label]")) {
    node.setAttribute(node.matches("img") ? "alt" : "aria-label", translate(node.dataset.label));
  }
}

export const formatNumber = (value) =>
  String(Number(value.toFixed(2)))
    .replace("-", "−")
    .replace(".", translate("decimal_mark"));
export const formatSigned = (value) => (value > 0 ? "+" : "") + formatNumber(value);
