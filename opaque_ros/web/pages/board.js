// A game with no scene: its state in words, and the moves so far, the latest first.

import { element, row, signed } from "./dom.js";

export const drawState = ({ state }) => element("p", "state", state);

export function drawHistory({ moves }) {
  const then = moves.some(({ state }) => state) ? "Then" : "";
  const headings = ["Move", "You", "Robot", "Points", then].map((heading) => element("th", "", heading));
  const rows = moves.map(({ human, robot, gain, state }, place) => row(`${place + 1}`, human, robot, signed(gain), state));
  return moves.length ? [element("tr", "", ...headings), ...rows.reverse()] : [];
}
