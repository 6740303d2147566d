// Teaches the table's own game in three pictures.

import { blockElement } from "../../shared/blocks.js";
import { byId, element } from "../../shared/dom.js";
import { showPicture } from "../../shared/plane.js";
import { formatSigned } from "../../shared/translation.js";
import { pointsElement } from "../display/scoreboard.js";
import { moveName } from "../display/steering.js";

const figure = (who) => byId(`${who}-figure`).content.firstElementChild.cloneNode(true);
const card = (title, picture, words) =>
  element(
    "div",
    "panel card",
    element("h2", "", title),
    element("div", "picture", ...picture),
    element("p", "", words),
  );

function toyBlock({ name, size }) {
  const node = blockElement(name);
  node.classList.add("toy", size);
  return node;
}

const shelf = (blocks) => element("div", "shelf", ...blocks.map(toyBlock));

function choosingCard({ steps, blocks }) {
  const player = (who, held, words) =>
    element("div", "player", figure(who), held, element("span", "", words));
  const picture = element(
    "div",
    "players",
    player("robot", element("span", "block toy unseen", "?"), "unseen"),
    element("span", "quiet then", "→"),
    player("person", toyBlock(blocks[0]), "then you"),
  );
  const rounds = steps === 1 ? "one round" : `${steps} rounds`;
  return card(
    "1. The robot picks first",
    [picture],
    `You see its block only once you have stacked yours. You play ${rounds}.`,
  );
}

function scoringCard({ blocks, rewards }) {
  const large = blocks.filter(({ size }) => size === "large");
  const [first, second] = [...blocks.filter(({ size }) => size === "small"), ...large];
  const line = (shown, words, gain) =>
    element("div", "line", shelf(shown), element("span", "", words), pointsElement(gain));
  const lines = [line([first, first], "same", rewards.match)];
  if (second) lines.push(line([first, second], "different", rewards.mismatch));
  if (large.length && rewards.large) lines.push(line(large, "extra for each", rewards.large));
  const title = rewards.match > rewards.mismatch ? "2. Try to match it" : "2. Score together";
  return card(title, lines, "You and the robot are a team, with one shared score.");
}

function guessingCard({ blocks, types }) {
  const robots = Object.entries(types).map(([type, names]) => {
    const label = element("span", "", element("strong", "", type), " can lift");
    return element(
      "div",
      "type",
      figure("robot"),
      element("div", "", label, shelf(blocks.filter(({ name }) => names.includes(name)))),
    );
  });
  return card(
    "3. Guess which robot it is",
    robots,
    "It is one of these. You can lift every block.",
  );
}

function planeCards({ steps, plane, types }) {
  const goals = element("div", "");
  showPicture(goals, plane.picture, "The goals, and the place where the arm starts");
  const players = element(
    "div",
    "players",
    element("div", "player", figure("person"), "you"),
    element("span", "quiet then", "+"),
    element("div", "player", figure("robot"), "the robot"),
  );
  const robots = Object.keys(types).map((type) =>
    element(
      "div",
      "type",
      figure("robot"),
      element("div", "", element("strong", "", type), movesOf(type, types)),
    ),
  );
  const moves = steps === 1 ? "one move" : `${steps} moves`;
  return [
    card(
      "1. Steer together",
      [players],
      "The robot picks first, unseen. The arm then makes your move and its move at once.",
    ),
    card("2. Head for a goal", [goals], `You have ${moves}, and one shared score.`),
    card("3. Guess which robot it is", robots, "It is one of these. Watch which way it pulls."),
  ];
}

// What a type can do in a plane, if the types differ in that.
export function movesOf(type, types) {
  const everyMove = new Set(Object.values(types).flat());
  const hasAll = (moves) => moves.length === everyMove.size;
  if (Object.values(types).every(hasAll)) return "";
  return hasAll(types[type])
    ? "has every move"
    : `has only ${types[type].map(moveName).join(", ")}`;
}

export function drawOpening(rules) {
  const cards = rules.plane
    ? planeCards(rules)
    : [choosingCard(rules), scoringCard(rules), guessingCard(rules)];
  byId("opening").replaceChildren(...cards);
}

// The scoring in one line, to stay in sight during play.
export function scoringSummary({ blocks, rewards }) {
  const large = blocks.filter(({ size }) => size === "large").map(({ name }) => name);
  const bonus =
    large.length && rewards.large
      ? ` · each ${large.join(" or ")} ${formatSigned(rewards.large)}`
      : "";
  return `Same ${formatSigned(rewards.match)} · different ${formatSigned(rewards.mismatch)}${bonus}`;
}
