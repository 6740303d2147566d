// A game with no scene: its tower, its grid or its state in words, and the moves so far, the latest first.

import { block, useColours } from "./blocks.js";
import { element, row, signed } from "./dom.js";
import { drawGrid } from "./grid.js";
import { named, say } from "./words.js";

const HEIGHTS = { small: 2, large: 3 };
// The least height at which a block's label can be read.
const LEAST_REM = { small: 1.1, large: 1.5 };

const sizeOf = ({ blocks }, name) => blocks.find((each) => each.name === name).size;

function drawTower(board) {
  const tallest = 2 * board.steps * Math.max(...board.blocks.map(({ size }) => HEIGHTS[size]));
  const storey = (name, who, note, className = "") => {
    const size = sizeOf(board, name);
    const made = element("li", `${size} ${className}`, element("span", "quiet", say(who)), block(name), element("strong", "", note));
    made.style.height = `${(100 * HEIGHTS[size]) / tallest}%`;
    made.style.minHeight = `${LEAST_REM[size]}rem`;
    return made;
  };
  const storeys = board.moves.flatMap(({ human, robot, gain, dropped }) =>
    [storey(human, "you", ""), storey(robot, "robot", signed(gain), dropped ? "dropped" : "")]);
  const tower = Object.assign(element("ol", "tower", ...storeys), { ariaLabel: say("tower"), tabIndex: 0 });
  const stacked = board.moves.flatMap(({ human, robot }) => [human, robot]);
  tower.style.setProperty("--needed", `${stacked.reduce((sum, name) => sum + LEAST_REM[sizeOf(board, name)], 0)}rem`);
  return tower;
}

// Blocks are never drawn too small to read, so a very tall tower scrolls. It is built upward, and so scrolls below zero.
export function showTop(scene) {
  const tower = scene.querySelector(".tower");
  tower?.scrollTo(0, -tower.scrollHeight);
}

export function drawBoard(board) {
  useColours(board.blocks);
  if (board.blocks.length) return [drawTower(board)];
  const state = element("p", "state", board.state);
  return board.grid ? [state, ...drawGrid(board)] : [state];
}

export function drawChoice(board, action) {
  if (!board.blocks.length) return element("button", "", named(action));
  const button = block(action, "button");
  button.append(element("small", "", say(sizeOf(board, action))));
  return button;
}

export function drawHistory({ moves }) {
  const keys = ["history_move", "history_you", "history_robot", "points"];
  const hasStates = moves.some(({ state }) => state);
  const headings = [...keys, ...(hasStates ? ["history_then"] : [])].map((key) => element("th", "", say(key)));
  const rows = moves.map(({ human, robot, gain, state, outcome }, place) =>
    row(`${place + 1}`, named(human), named(robot), signed(gain), ...(hasStates ? [outcome || state] : [])));
  return moves.length ? [element("tr", "", ...headings), ...rows.reverse()] : [];
}
