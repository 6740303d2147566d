// Draws a protocol's texts. The server has read their formatting into trees, so no markup is parsed here.

import { element } from "./dom.js";
import { treeOf } from "./words.js";

export const image = (src, alt) => Object.assign(element("img", ""), { src, alt });

function drawSpan({ tag, text, address, children }) {
  if (tag === "img") return image(address, text);
  const made = element(tag || "span", "", ...children.map(drawSpan));
  if (tag === "a") return Object.assign(made, { href: address, target: "_blank", rel: "noreferrer" });
  if (tag === "ol") return Object.assign(made, { start: Number(text) });
  if (tag !== "ul") made.append(text);
  return made;
}

export function prose(text) {
  const plain = () => text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => element("p", "", part));
  return element("div", "prose", ...(treeOf(text)?.map(drawSpan) ?? plain()));
}

export const phrase = (text) => element("span", "phrase", ...(treeOf(text)?.map(drawSpan) ?? [text]));

// For a message or a label, which cannot hold formatting.
export function bare(text) {
  const made = phrase(text);
  for (const picture of made.querySelectorAll("img")) picture.replaceWith(picture.alt);
  return made.textContent;
}
