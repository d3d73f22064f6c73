// The poses of a recording, fetched a few seconds at a time, so that its length costs nothing.

import { request } from "../commands.js";

const CHUNK = 10; // seconds
const MARGIN = 0.5; // seconds before a chunk that come with it, and for which a pose stays when no other follows
const MOST_CHUNKS = 24;

export class PoseCache {
  #chunks = new Map(); // by number, the least lately used first
  #fetching = false;

  /** `onArrival` is called when a chunk has come. */
  constructor({ file, end, period }, onArrival) {
    Object.assign(this, { file, end, period, onArrival });
  }

  /** The pose at a time: null if nobody is seen, and undefined until it has come. */
  at(time) {
    const number = Math.floor(time / CHUNK);
    const chunk = this.#chunks.get(number);
    this.#fetch(chunk && (number + 1) * CHUNK < this.end ? number + 1 : number);
    if (!chunk) return undefined;
    this.#chunks.delete(number);
    this.#chunks.set(number, chunk);
    const index = chunk.times.findLastIndex((each) => each <= time + 1e-3);
    return time - chunk.times[index] < Math.max(MARGIN, 2 * this.period) ? chunk.poses[index] : null;
  }

  /** One at a time, so that scrubbing through an hour asks only for where it rests. */
  async #fetch(number) {
    if (this.#fetching || this.#chunks.has(number)) return;
    this.#fetching = true;
    const span = { start: Math.max(0, number * CHUNK - MARGIN), end: (number + 1) * CHUNK };
    const chunk = await request("api/poses", { file: this.file, ...span }).catch(() => null);
    this.#fetching = false;
    if (!chunk) return; // it is asked for again when it is next wanted
    this.#chunks.set(number, chunk);
    if (this.#chunks.size > MOST_CHUNKS) this.#chunks.delete(this.#chunks.keys().next().value);
    this.onArrival();
  }
}
