// Importing this makes a double tap one action, whatever the first tap has put under the finger.
// A button of the class `urgent` is never held back.

const DOUBLE_TAP_MS = 500;
const page = document.documentElement;
let timer = 0;

// base.css lets a pointer fall through the buttons of a page that is settling.
function settle(settling) {
  clearTimeout(timer);
  page.classList.toggle("settling", settling);
  if (settling) timer = setTimeout(() => settle(false), DOUBLE_TAP_MS);
}

function takeClick(event) {
  const button = event.target.closest("button");
  if (!button) return;
  const isSecond = event.detail > 1 || page.classList.contains("settling");
  if (isSecond && !button.classList.contains("urgent")) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    settle(true);
  }
}

// A held key is one press. Whoever has touched another key since the last press means the next.
function takeKey(event) {
  if (!["Enter", " "].includes(event.key)) settle(false);
  else if (event.repeat && event.target.closest("button")) event.preventDefault();
}

addEventListener("click", takeClick, { capture: true });
addEventListener("keydown", takeKey, { capture: true });
