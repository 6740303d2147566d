// Draws an online game other than driving: its tower, picture or state in words, and the moves so
// far.

import { blockElement, useColours } from "../../shared/blocks.js";
import { element, tableRow } from "../../shared/dom.js";
import { showPicture } from "../../shared/plane.js";
import { displayName, formatSigned, translate } from "../../shared/translation.js";

const HEIGHTS = { small: 2, large: 3 };
// The least height at which a block's label can be read.
const MIN_HEIGHT_REM = { small: 1.1, large: 1.5 };

const sizeOf = ({ blocks }, name) => blocks.find((block) => block.name === name).size;

function drawTower(board) {
  const tallest = 2 * board.steps * Math.max(...board.blocks.map(({ size }) => HEIGHTS[size]));
  const blockRow = (name, who, note, className = "") => {
    const size = sizeOf(board, name);
    const node = element(
      "li",
      `${size} ${className}`,
      element("span", "quiet", translate(who)),
      blockElement(name),
      element("strong", "", note),
    );
    node.style.height = `${(100 * HEIGHTS[size]) / tallest}%`;
    node.style.minHeight = `${MIN_HEIGHT_REM[size]}rem`;
    return node;
  };
  const blockRows = board.moves.flatMap(({ human, robot, gain, dropped }) => [
    blockRow(human, "you", ""),
    blockRow(robot, "robot", formatSigned(gain), dropped ? "dropped" : ""),
  ]);
  const tower = Object.assign(element("ol", "tower", ...blockRows), {
    ariaLabel: translate("tower"),
    tabIndex: 0,
  });
  const stacked = board.moves.flatMap(({ human, robot }) => [human, robot]);
  tower.style.setProperty(
    "--needed",
    `${stacked.reduce((sum, name) => sum + MIN_HEIGHT_REM[sizeOf(board, name)], 0)}rem`,
  );
  return tower;
}

// Blocks are never drawn too small to read, so a very tall tower scrolls. It is laid out bottom up,
// so its scroll offsets are negative.
function scrollToTowerTop(scene) {
  const tower = scene.querySelector(".tower");
  tower?.scrollTo(0, -tower.scrollHeight);
}

export function showBoard(scene, board) {
  useColours(board.blocks);
  if (board.blocks.length) {
    scene.replaceChildren(drawTower(board));
    return scrollToTowerTop(scene);
  }
  // The picture's frame stays between moves, so that the page does not jump.
  const frame = (board.picture && scene.querySelector(".drawing")) || element("div", "drawing");
  scene.replaceChildren(element("p", "state", board.state), frame);
  if (board.picture) showPicture(frame, board.picture, board.picture_label);
}

export function drawChoice(board, action) {
  if (!board.blocks.length) return element("button", "", displayName(action));
  const button = blockElement(action, "button");
  button.append(element("small", "", translate(sizeOf(board, action))));
  return button;
}

export function drawHistory({ moves, hides_points: hidesPoints }) {
  const keys = ["history_move", "history_you", "history_robot", ...(hidesPoints ? [] : ["points"])];
  const hasStates = moves.some(({ state }) => state);
  const headings = [...keys, ...(hasStates ? ["history_then"] : [])].map((key) =>
    element("th", "", translate(key)),
  );
  const rows = moves.map(({ human, robot, gain, state, outcome }, index) =>
    tableRow(
      `${index + 1}`,
      displayName(human),
      displayName(robot),
      ...(hidesPoints ? [] : [formatSigned(gain)]),
      ...(hasStates ? [outcome || state] : []),
    ),
  );
  return moves.length ? [element("tr", "", ...headings), ...rows.reverse()] : [];
}
