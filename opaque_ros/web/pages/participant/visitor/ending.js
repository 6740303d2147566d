// Tells a visitor what their towers meant, what each robot earns, and how the day has gone.

import { blockElement } from "../../shared/blocks.js";
import { byId, element } from "../../shared/dom.js";
import { showPicture } from "../../shared/plane.js";
import { formatNumber } from "../../shared/translation.js";
import { pointsElement, total } from "../display/scoreboard.js";

const panel = (className, title, ...children) =>
  element("div", `panel ${className}`, element("h2", "", title), ...children);
const capitalise = (words) => words[0].toUpperCase() + words.slice(1);
// In a plane, the types may differ in their goals and not in what they can do.
export const aimInWords = (aim, inPlane) =>
  inPlane ? aim.replace("what it can do", "its type") : aim;
const robotHeading = ({ robot_type: type, aim }, inPlane) =>
  element("p", "who", element("strong", "", `The ${type} robot`), `, ${aimInWords(aim, inPlane)}`);
const score = (gains) => element("strong", "total", formatNumber(total(gains)));

function roundsTable({ played, answer }) {
  const heads = element(
    "div",
    "round quiet",
    ...["you", "robot", "", "what its block told you"].map((head) => element("span", "", head)),
  );
  const rounds = played.rounds.map(({ person, robot }, index) =>
    element(
      "li",
      "round",
      blockElement(person),
      blockElement(robot),
      pointsElement(played.gains[index]),
      element("span", "clue", answer.reasons[index]),
    ),
  );
  return [heads, element("ol", "", ...rounds)];
}

function pathPicture({ picture }) {
  const frame = element("div", "path");
  showPicture(frame, picture, "The path that the arm took");
  return [frame];
}

function gamePanel(ending, title, inPlane) {
  const { played, answer } = ending;
  const verdict = `You guessed ${answer.guess === answer.robot_type ? "right" : "wrong"}.`;
  const sum = element(
    "p",
    "sum",
    element("span", "", score(played.gains), " in all"),
    element("span", "quiet", verdict),
  );
  return panel(
    "told",
    title,
    robotHeading(played, inPlane),
    ...(inPlane ? pathPicture(ending) : roundsTable(ending)),
    sum,
  );
}

function earningsPanel(policies, inPlane) {
  const row = ({ robot_type: type, rounds, gains }) => {
    const blocks = element(
      "div",
      "stacked",
      ...(inPlane ? [] : rounds).map(({ robot }) => blockElement(robot)),
    );
    return element(
      "li",
      "",
      element("span", "", type),
      blocks,
      element("span", "score", formatNumber(total(gains))),
    );
  };
  const parts = policies.flatMap(({ aim, towers, average }) => {
    const mean = element("span", "mean", element("span", "quiet", "average "), score([average]));
    return [
      element("p", "policy", element("strong", "", capitalise(aimInWords(aim, inPlane))), mean),
      element("ol", "", ...towers.map(row)),
    ];
  });
  const isEven = ({ towers, average }) =>
    formatNumber(total(towers.flatMap(({ gains }) => gains)) / towers.length) ===
    formatNumber(average);
  const weighting = policies.every(isEven)
    ? ""
    : " The average counts each robot by how often it turns up.";
  const words = element(
    "p",
    "quiet",
    `With ${inPlane ? "a rational" : "the best"} partner, who knows how each robot picks but not which one it is.${weighting}`,
  );
  return panel("earnings", "What each robot earns", words, ...parts);
}

function tallyPanel(counts, inPlane) {
  const row = (tag, ...cells) =>
    element("tr", "", ...cells.map((cell, index) => element(index ? tag : "th", "", cell)));
  const rows = counts.map(({ aim, towers, guessed_right: right, mean_score: mean }) =>
    row(
      "td",
      capitalise(aimInWords(aim, inPlane)),
      `${right} of ${towers}`,
      formatNumber(Math.round(10 * mean) / 10),
    ),
  );
  const head = element("thead", "quiet", row("th", "Robots", "Guessed right", "Average score"));
  return panel("tally", "Today so far", element("table", "", head, element("tbody", "", ...rows)));
}

export function drawEnding({ endings, tally: counts, rules: { plane } }) {
  const last = endings.at(-1);
  const titles = endings.length > 1 ? ["Your first", "Your second"] : ["Your"];
  const games = endings.map((ending, index) =>
    gamePanel(ending, `${titles[index]} ${plane ? "game" : "tower"}`, plane),
  );
  const moral = panel(
    "moral",
    "Why would a robot hide what it can do?",
    element("p", "", last.moral),
  );
  byId("ending").dataset.towers = endings.length;
  byId("ending").replaceChildren(
    element("div", "compared", ...games, earningsPanel(last.earnings, plane)),
    element("div", "lessons", last.moral && moral, tallyPanel(counts, plane)),
  );
}
