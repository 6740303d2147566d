// Builds and updates elements. Text is only ever set as text, never parsed as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const tableRow = (...cells) =>
  element("tr", "", ...cells.map((cell) => element("td", "", cell)));

// Redraws the element with this id if `source` has changed. A needless redraw would lose a click or
// a selection in it.
const lastDrawn = new Map();
export function redrawIfChanged(id, source, draw) {
  const text = JSON.stringify(source);
  if (lastDrawn.get(id) !== text) byId(id).replaceChildren(...draw(source));
  lastDrawn.set(id, text);
}

// For codes and ids, which a browser's translator must leave alone.
export const untranslated = (text, className = "") =>
  Object.assign(element("strong", className, text), { translate: false });

// Takes two readings of `performance.now`.
export const secondsBetween = (first, second) => Math.max(0, second - first) / 1000;
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A value that survives a reload of this tab. If the browser blocks storage, it reads as null.
export function sessionValue(name) {
  const attempt = (action) => {
    try {
      return action();
    } catch {
      return null;
    }
  };
  return {
    read: () => attempt(() => JSON.parse(sessionStorage.getItem(name))),
    write: (value) => attempt(() => sessionStorage.setItem(name, JSON.stringify(value))),
  };
}
