// How every page takes input. Importing this file is enough for the first three rules.
//
// 1. The second half of a double click or a double tap lands on nothing, whatever the first has put
//    in its place.
// 2. Enter or Space pressed twice, or held, is one press.
// 3. The mouse wheel scrolls, and never changes a value.
// 4. A press given to `runOnce` shows at once, and its control takes no other until the result is
//    on screen.
//
// A button of the class `urgent`, which is Stop, is never held back by a press on a page that
// showed it. A press that is ignored raises `secondpress` on the window, for a page that wants to
// say so.

export const DOUBLE_PRESS_MS = 500;
// How far outside a button the second tap of a finger may land.
const FINGER_PX = 16;
const PRESSING_KEYS = ["Enter", " "];

// An invisible cover over the place of the last press.
const cover = Object.assign(document.createElement("div"), { id: "cover", hidden: true });
document.body.append(cover);

// The last press of a button, until other input follows: `{ box }` for a pointer, and `{ byKey }`
// for a key.
let lastPress = null;
let isGuarding = false;
let timer = 0;
let ignoredKey = "";

function restartGuard() {
  clearTimeout(timer);
  isGuarding = Boolean(lastPress);
  cover.hidden = !lastPress?.box;
  if (lastPress?.box) Object.assign(cover.style, lastPress.box);
  timer = setTimeout(() => {
    isGuarding = false;
    cover.hidden = true;
  }, DOUBLE_PRESS_MS);
}

function remember(press) {
  lastPress = press;
  restartGuard();
}

function boxAround(button) {
  const { left, top, width, height } = button.getBoundingClientRect();
  const margin = document.querySelector(".urgent") ? 0 : FINGER_PX;
  return {
    left: `${left - margin}px`,
    top: `${top - margin}px`,
    width: `${width + 2 * margin}px`,
    height: `${height + 2 * margin}px`,
  };
}

function ignorePress(event) {
  event.preventDefault();
  event.stopPropagation();
  if (event.type !== "mousedown") dispatchEvent(new Event("secondpress"));
}

// The system's own count of clicks also catches someone who has set a slower double click.
function isSecondClick({ target, detail }) {
  if (target === cover) return true;
  return (
    detail > 1 && Boolean(lastPress?.box) && !(lastPress.sawUrgent && target.closest(".urgent"))
  );
}

function onClick(event) {
  if (isSecondClick(event)) return ignorePress(event);
  const button = event.target.closest("button:not(.urgent)");
  if (button && event.detail)
    remember({ box: boxAround(button), sawUrgent: Boolean(document.querySelector(".urgent")) });
  else remember(button ? { byKey: true } : null);
}

function onKeyDown(event) {
  if (!PRESSING_KEYS.includes(event.key)) return remember(null);
  const isTyping =
    event.target.matches("textarea") ||
    (event.key === " " && event.target.matches("input[type=text], input:not([type])"));
  if (isTyping || (event.repeat && event.key === " ")) return;
  if (event.repeat || (isGuarding && lastPress?.byKey)) {
    ignoredKey = event.key;
    ignorePress(event);
  }
}

// Space presses a button as it comes up.
function onKeyUp(event) {
  if (event.key === ignoredKey) event.preventDefault();
  ignoredKey = "";
}

// Runs `action`, unless the control's last press is still under way. Its result may come just as
// someone tries again, so the guard restarts then.
export async function runOnce(control, action) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } finally {
    control.ariaBusy = null;
    restartGuard();
  }
}

export function onPress(button, action) {
  button.onclick = () => runOnce(button, action);
  return button;
}

const CAPTURE = { capture: true };
addEventListener("mousedown", (event) => isSecondClick(event) && ignorePress(event), CAPTURE);
addEventListener("click", onClick, CAPTURE);
addEventListener("keydown", onKeyDown, CAPTURE);
addEventListener("keyup", onKeyUp, CAPTURE);
addEventListener("input", () => remember(null), CAPTURE);
addEventListener(
  "wheel",
  ({ target }) => target.matches("[type=range], [type=number], select") && target.blur(),
  { ...CAPTURE, passive: true },
);
// A finger that comes down as the cover's time runs out must still find it there when it lifts.
cover.onpointerdown = restartGuard;
