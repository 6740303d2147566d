// Shows the camera's picture and, in a simulation, the arm at work. Only what is in sight is asked
// for.

import { byId } from "../../shared/dom.js";
import { pollImage } from "../../shared/http.js";

// The simulator draws the arm only while somebody asks, so `isOffered` also says whether to ask.
export function showViews(isOffered) {
  const inSight = () => !document.hidden && byId("view").offsetParent !== null;
  pollImage(byId("camera"), async () => (inSight() ? fetch("/camera.jpg") : null));
  pollImage(byId("arm"), async () => {
    if (!isOffered()) byId("arm").hidden = true;
    // The first picture takes a few seconds, so it is asked for ahead of need.
    const isWanted = isOffered() && (inSight() || byId("arm").hidden);
    return isWanted ? fetch("/arm.jpg") : null;
  });
}
