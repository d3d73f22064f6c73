// Asking the server to do something.

import { notify } from "./notices.js";

let queue = Promise.resolve();

/** The response of one of the server's addresses, with `values` posted if given. A refusal is thrown, with its reason. */
export async function ask(path, values, signal) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(values) };
  const response = await fetch(path, { ...(values && post), signal }).catch(() => {
    throw new Error("The studio is not running. Start it again with: kinelex studio");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** The JSON of what `ask` gives. */
export const request = async (path, values, signal) => (await ask(path, values, signal)).json();

/** Run `work` after all that was asked for before it. */
export function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

/** Run one of the studio's commands in its turn. A failure is shown, and gives undefined. */
export const command = (name, values = {}) =>
  inTurn(() => request(`api/${name}`, values)).catch((error) => void notify(error.message));
