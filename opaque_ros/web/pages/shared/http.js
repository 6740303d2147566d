// Requests to the server.

import { translate } from "./translation.js";

const IMAGE_POLL_MS = 100;
const IMAGE_RETRY_MS = 500;

// Resolves to the response, or rejects with a message for the screen, at the latest after
// `timeoutMs`. The error is `explained` if the message is the server's own, and `final` if a retry
// would not help.
export async function request(address, options, timeoutMs) {
  const controller = new AbortController();
  if (timeoutMs) setTimeout(() => controller.abort(), timeoutMs);
  const response = await fetch(address, { ...options, signal: controller.signal }).catch(() => {
    throw new Error(translate("unreachable"));
  });
  if (response.ok) return response;
  // A proxy's errors are HTML pages, which are not shown.
  const { status, headers } = response;
  const explained =
    headers.get("Content-Type")?.startsWith("text/plain") && (status < 500 || status === 503);
  const message = explained ? await response.text() : translate("bad_answer", { status });
  throw Object.assign(new Error(message), {
    explained,
    final: status < 500 && ![408, 429].includes(status),
  });
}

// The operator's token arrives in the URL's fragment, which browsers never send, and is then kept
// in this tab.
export function requestAsOperator(address, options = {}, timeoutMs = 0) {
  if (location.hash) {
    sessionStorage.token = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
  }
  return request(
    address,
    { ...options, headers: { Authorization: `Bearer ${sessionStorage.token}` } },
    timeoutMs,
  );
}

// Keeps an image showing the latest picture that `fetchPicture` gives.
export async function pollImage(image, fetchPicture) {
  const response = image.parentElement.hidden ? null : await fetchPicture().catch(() => null);
  const picture = response?.status === 200 && (await response.blob().catch(() => null));
  if (picture) {
    const previous = image.src;
    image.src = URL.createObjectURL(picture);
    image.hidden = false;
    URL.revokeObjectURL(previous);
  }
  setTimeout(() => pollImage(image, fetchPicture), picture ? IMAGE_POLL_MS : IMAGE_RETRY_MS);
}
