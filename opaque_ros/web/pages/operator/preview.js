// The list of a protocol's pages. The frame is the participant's own page, and the list follows
// wherever it goes. The address keeps the position, so that a reload shows the same page of the
// edited protocol.

import { byId, element } from "../shared/dom.js";
import { request } from "../shared/http.js";
import "../shared/input.js";

const position = {
  seat: "0",
  stop: "0",
  ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
};
let buttons = new Map();

function highlight(stop) {
  position.stop = stop;
  history.replaceState(null, "", `#${new URLSearchParams(position)}`);
  for (const [key, button] of buttons) button.ariaCurrent = key === stop ? "page" : null;
  buttons.get(stop)?.scrollIntoView({ block: "nearest" });
}

function showPage(stop) {
  highlight(stop);
  byId("frame").contentWindow.location.replace(
    `participant?${new URLSearchParams({ ...position, visit: Math.random() })}`,
  );
}

async function loadOutline(options = {}) {
  const { title, groups, stops } = await (
    await request(`outline?${new URLSearchParams({ seat: position.seat, ...options })}`)
  ).json();
  document.title = byId("title").textContent = `Preview: ${title}`;
  byId("group").replaceChildren(
    ...Object.entries(groups).map(([name, seat]) => new Option(name, seat)),
  );
  byId("group").value = position.seat;
  byId("group").hidden = byId("group").length < 2;
  buttons = new Map(
    stops.map(({ key, title, note }) => {
      const button = element("button", "", title, element("small", "quiet", note));
      return [key, Object.assign(button, { onclick: () => showPage(key) })];
    }),
  );
  byId("stops").replaceChildren(
    ...[...buttons.values()].map((button) => element("li", "", button)),
  );
  showPage(buttons.has(position.stop) ? position.stop : "0");
}

const showError = (error) => (byId("problem").textContent = error.message);

byId("frame").onload = () => {
  const { body } = byId("frame").contentDocument;
  const follow = () => body.dataset.ticket && highlight(body.dataset.ticket.replace(/ \S+$/, ""));
  new MutationObserver(follow).observe(body, { attributeFilter: ["data-ticket"] });
};
byId("group").onchange = () => {
  position.seat = byId("group").value;
  loadOutline().catch(showError);
};
loadOutline({ reload: "" }).catch(showError);
