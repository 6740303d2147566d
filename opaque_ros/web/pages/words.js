// The words of a page: the package's English ones, under whatever its study puts in their place.

import ENGLISH from "./english.js";

const mapOf = (record) => new Map(Object.entries(record));
let [words, names, trees] = [mapOf(ENGLISH), new Map(), new Map()];

// The parts of a sentence. A fill may be an element.
export function sayWith(key, fills = {}) {
  const blanks = mapOf(fills);
  return words.get(key).split(/\{(\w+)\}/).map((part, at) => (at % 2 ? blanks.get(part) ?? `{${part}}` : part));
}

export const say = (key, fills) => sayWith(key, fills).join("").trim();
// What the study calls a game's move, block, type or axis.
export const named = (name) => names.get(name) ?? name;
// A text's formatting, if it has any.
export const treeOf = (text) => trees.get(text);

// Takes a study's words from now on, and puts them wherever the page's markup names one.
export function wear(dress = { language: "en", words: {}, names: {}, formatted: {} }) {
  [words, names, trees] = [mapOf({ ...ENGLISH, ...dress.words }), mapOf(dress.names), mapOf(dress.formatted)];
  document.documentElement.lang = dress.language;
  for (const each of document.querySelectorAll("[data-word]")) each.textContent = say(each.dataset.word);
  for (const each of document.querySelectorAll("[data-label]")) {
    each.setAttribute(each.matches("img") ? "alt" : "aria-label", say(each.dataset.label));
  }
}
