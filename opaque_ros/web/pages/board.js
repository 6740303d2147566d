// A game with no scene: its tower, its grid or its state in words, and the moves so far, the latest first.

import { block, useColours } from "./blocks.js";
import { element, row, signed } from "./dom.js";
import { drawGrid } from "./grid.js";
import { named, say } from "./words.js";

const HEIGHTS = { small: 2, large: 3 };

const sizeOf = ({ blocks }, name) => blocks.find((each) => each.name === name).size;

function drawTower(board) {
  const tallest = 2 * board.steps * Math.max(...board.blocks.map(({ size }) => HEIGHTS[size]));
  const storey = (name, who, note, className = "") => {
    const size = sizeOf(board, name);
    const made = element("li", `${size} ${className}`, element("span", "quiet", say(who)), block(name), element("strong", "", note));
    made.style.height = `${(100 * HEIGHTS[size]) / tallest}%`;
    return made;
  };
  const storeys = board.moves.flatMap(({ human, robot, gain, dropped }) =>
    [storey(human, "you", ""), storey(robot, "robot", signed(gain), dropped ? "dropped" : "")]);
  return Object.assign(element("ol", "tower", ...storeys), { ariaLabel: say("tower") });
}

export function drawBoard(board) {
  const state = element("p", "state", board.state);
  useColours(board.blocks);
  if (board.blocks.length) return [drawTower(board), state];
  return board.grid ? [state, drawGrid(board), element("p", "key quiet", say("grid_key"))] : [state];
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
  const rows = moves.map(({ human, robot, gain, state }, place) =>
    row(`${place + 1}`, named(human), named(robot), signed(gain), ...(hasStates ? [state] : [])));
  return moves.length ? [element("tr", "", ...headings), ...rows.reverse()] : [];
}
