// Teaches the table's own game in three pictures.

import { block } from "./blocks.js";
import { byId, element, signed } from "./dom.js";
import { points } from "./scoreboard.js";

const figure = (who) => byId(`${who}-figure`).content.firstElementChild.cloneNode(true);
const card = (title, picture, words) =>
  element("div", "panel card", element("h2", "", title), element("div", "picture", ...picture), element("p", "", words));

function toy({ name, size }) {
  const made = block(name);
  made.classList.add("toy", size);
  return made;
}

const shelf = (blocks) => element("div", "shelf", ...blocks.map(toy));

function choosing({ steps, blocks }) {
  const player = (who, held, words) => element("div", "player", figure(who), held, element("span", "", words));
  const picture = element(
    "div", "players",
    player("robot", element("span", "block toy unseen", "?"), "unseen"),
    element("span", "quiet then", "→"),
    player("person", toy(blocks[0]), "then you"),
  );
  const rounds = steps === 1 ? "one round" : `${steps} rounds`;
  return card("1. The robot picks first", [picture], `You see its block only once you have stacked yours. You play ${rounds}.`);
}

function scoring({ blocks, rewards }) {
  const large = blocks.filter(({ size }) => size === "large");
  const [first, second] = [...blocks.filter(({ size }) => size === "small"), ...large];
  const line = (shown, words, gain) => element("div", "line", shelf(shown), element("span", "", words), points(gain));
  const lines = [line([first, first], "same", rewards.match)];
  if (second) lines.push(line([first, second], "different", rewards.mismatch));
  if (large.length && rewards.large) lines.push(line(large, "extra for each", rewards.large));
  const title = rewards.match > rewards.mismatch ? "2. Try to match it" : "2. Score together";
  return card(title, lines, "You and the robot are a team, with one shared score.");
}

function guessing({ blocks, types }) {
  const robots = Object.entries(types).map(([type, names]) => {
    const label = element("span", "", element("strong", "", type), " can lift");
    return element("div", "type", figure("robot"), element("div", "", label, shelf(blocks.filter(({ name }) => names.includes(name)))));
  });
  return card("3. Guess which robot it is", robots, "It is one of these. You can lift every block.");
}

export function drawOpening(rules) {
  byId("opening").replaceChildren(choosing(rules), scoring(rules), guessing(rules));
}

// The scoring in one line, to stay in sight during play.
export function reminder({ blocks, rewards }) {
  const large = blocks.filter(({ size }) => size === "large").map(({ name }) => name);
  const bonus = large.length && rewards.large ? ` · each ${large.join(" or ")} ${signed(rewards.large)}` : "";
  return `Same ${signed(rewards.match)} · different ${signed(rewards.mismatch)}${bonus}`;
}
