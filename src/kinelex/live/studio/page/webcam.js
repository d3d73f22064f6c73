// The camera as one of the studio's trackers: it sends joints over the WebSocket that any other would use.

import { startCamera } from "../camera/camera.js";
import { SKELETONS } from "../camera/tracker.js";
import { request } from "./commands.js";
import { socketAt } from "./state.js";

const RETRY = 1000; // ms
const MOST_WAITING = 2 ** 18; // bytes that the server has yet to take; later frames are dropped

/** Gives what `startCamera` does. `report` is told what is taking time. */
export async function startWebcam(video, target, report) {
  report("Asking for the camera…");
  const link = new Link(SKELETONS[target]);
  const filesOf = (name) => fetchTracker(name, report);
  const camera = await startCamera(video, { target, filesOf, onFrames: (frames) => link.send(frames) });
  return { ...camera, ended: camera.ended.finally(() => link.close()) };
}

/** The server downloads and checks the files, so the page asks no other host. */
async function fetchTracker(name, report) {
  const folder = `trackers/${name}`;
  const { lacking } = await request(folder);
  if (lacking) report(`Downloading MediaPipe's ${name} tracker, this once: ${Math.ceil(lacking / 1e6)} MB…`);
  await request(folder, {});
  report("Starting the tracker…");
  return folder;
}

/** A tracker's connection, which is opened again whenever it is lost. */
class Link {
  #socket = null;
  #openedAt = -Infinity;

  constructor(skeleton) {
    this.hello = { type: "hello", skeleton, up: "y", image_size: null, mirrored: false };
  }

  send(frames) {
    const status = this.#socket?.readyState ?? WebSocket.CLOSED;
    if (status === WebSocket.CLOSED && performance.now() - this.#openedAt > RETRY) this.#open();
    if (status !== WebSocket.OPEN || this.#socket.bufferedAmount > MOST_WAITING) return;
    for (const frame of frames) this.#socket.send(JSON.stringify(frame));
  }

  close() {
    this.#socket?.close();
  }

  #open() {
    this.#openedAt = performance.now();
    this.#socket = socketAt(".");
    this.#socket.onopen = ({ target }) => target.send(JSON.stringify(this.hello));
  }
}
