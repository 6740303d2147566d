// Small things that every page does. Text is only ever set as text.

export const byId = (id) => document.getElementById(id);
export const number = (value) => String(Number(value.toFixed(2))).replace("-", "−");
export const signed = (value) => (value > 0 ? "+" : "") + number(value);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export const row = (...cells) => element("tr", "", ...cells.map((cell) => element("td", "", cell)));

// Resolves to the response, or rejects with a sentence for the screen.
export async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// The operator's token comes after the # of the address, which is never sent, and then stays in this tab.
export function askAsOperator(address, options = {}) {
  if (location.hash) {
    sessionStorage.token = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
  }
  return ask(address, { ...options, headers: { Authorization: `Bearer ${sessionStorage.token}` } });
}

// Keeps an image showing the latest picture that `fetchPicture` gives.
export async function showCamera(image, fetchPicture) {
  const answer = image.parentElement.hidden ? null : await fetchPicture().catch(() => null);
  const picture = answer?.status === 200 && (await answer.blob().catch(() => null));
  if (picture) {
    const previous = image.src;
    image.src = URL.createObjectURL(picture);
    image.hidden = false;
    URL.revokeObjectURL(previous);
  }
  setTimeout(() => showCamera(image, fetchPicture), picture ? 100 : 500);
}
