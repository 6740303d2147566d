// The list of a protocol's pages. The frame is the participant's own page, and the list follows wherever it goes.
// The address keeps the place, so that a reload shows the same page of the edited protocol.

import { ask, byId, element } from "./dom.js";
import "./input.js";

const place = { seat: "0", stop: "0", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
let buttons = new Map();

function mark(stop) {
  place.stop = stop;
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
  for (const [key, button] of buttons) button.ariaCurrent = key === stop ? "page" : null;
  buttons.get(stop)?.scrollIntoView({ block: "nearest" });
}

function visit(stop) {
  mark(stop);
  byId("frame").contentWindow.location.replace(`participant?${new URLSearchParams({ ...place, visit: Math.random() })}`);
}

async function list(options = {}) {
  const { title, groups, stops } = await (await ask(`outline?${new URLSearchParams({ seat: place.seat, ...options })}`)).json();
  document.title = byId("title").textContent = `Preview: ${title}`;
  byId("group").replaceChildren(...Object.entries(groups).map(([name, seat]) => new Option(name, seat)));
  byId("group").value = place.seat;
  byId("group").hidden = byId("group").length < 2;
  buttons = new Map(stops.map(({ key, title, note }) => {
    const button = element("button", "", title, element("small", "quiet", note));
    return [key, Object.assign(button, { onclick: () => visit(key) })];
  }));
  byId("stops").replaceChildren(...[...buttons.values()].map((button) => element("li", "", button)));
  visit(buttons.has(place.stop) ? place.stop : "0");
}

const complain = (error) => (byId("problem").textContent = error.message);

byId("frame").onload = () => {
  const { body } = byId("frame").contentDocument;
  const follow = () => body.dataset.ticket && mark(body.dataset.ticket.replace(/ \S+$/, ""));
  new MutationObserver(follow).observe(body, { attributeFilter: ["data-ticket"] });
};
byId("group").onchange = () => {
  place.seat = byId("group").value;
  list().catch(complain);
};
list({ reload: "" }).catch(complain);
