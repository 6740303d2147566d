// Draws a protocol's texts. The server has read their formatting into trees, so no markup is parsed
// here.

import { element } from "../../shared/dom.js";
import { markupTree } from "../../shared/translation.js";

export const image = (src, alt) => Object.assign(element("img", ""), { src, alt });

function drawSpan({ tag, text, address, children }) {
  if (tag === "img") return image(address, text);
  const node = element(tag || "span", "", ...children.map(drawSpan));
  if (tag === "a")
    return Object.assign(node, { href: address, target: "_blank", rel: "noreferrer" });
  if (tag === "ol") return Object.assign(node, { start: Number(text) });
  if (tag !== "ul") node.append(text);
  return node;
}

export function drawParagraphs(text) {
  const plain = () =>
    text
      .split(/\n\s*\n/)
      .filter((part) => part.trim())
      .map((part) => element("p", "", part));
  return element("div", "prose", ...(markupTree(text)?.map(drawSpan) ?? plain()));
}

export const drawInline = (text) =>
  element("span", "phrase", ...(markupTree(text)?.map(drawSpan) ?? [text]));

// For a message or a label, which cannot hold formatting.
export function plainText(text) {
  const node = drawInline(text);
  for (const picture of node.querySelectorAll("img")) picture.replaceWith(picture.alt);
  return node.textContent;
}
