// Shows a game in a plane at the bench, and sends the moves that the person steers.

import { byId, redrawIfChanged } from "../../shared/dom.js";
import { drawSteering, showPicture } from "../../shared/plane.js";
import { displayName, translate } from "../../shared/translation.js";

// A heading is named by its number of degrees.
export const moveName = (name) => displayName(name).replace(/^[\d.]+$/, "$&°");

// The game and the round on screen. A move names them, so a second press cannot count for the next.
let due = null;

function send(move) {
  if (!due) return;
  // The banner reports a lost connection.
  fetch("/move", { method: "POST", body: JSON.stringify({ ...due, move }) }).catch(() => {});
}

export function disableSteering() {
  due = null;
  byId("steering").disabled = true;
}

// `trial` is the trial's public state, whose `plane` must be set.
export function drawPlane({ tower, rounds, phase, pause, plane }) {
  showPicture(byId("plane"), plane.picture, translate("bench_plane_picture"));
  const last = rounds.at(-1);
  byId("rules").textContent = last
    ? translate("bench_plane_last", {
        you: moveName(last.person),
        robot: moveName(last.robot),
      })
    : "";
  // The dial is kept from round to round, so that it keeps the focus.
  const { actions, layout } = plane;
  redrawIfChanged("steering", [actions, layout.human_moves, translate("steering")], () =>
    actions.length ? [drawSteering(layout.human_moves, send, actions)] : [],
  );
  if (phase !== "person" || pause) return disableSteering();
  due = { tower, round: rounds.length };
  byId("steering").disabled = false;
}
