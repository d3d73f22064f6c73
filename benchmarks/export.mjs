// node --expose-gc export.mjs FOLDER FRAMES: runs the jobs of export.py, each a line of JSON, and answers likewise.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [folder, take] = process.argv.slice(2);
const { fps, frames } = JSON.parse(readFileSync(take, "utf8"));
let detector;

const jobs = {
  ready: () => true,

  async load() {
    const { load } = await import(pathToFileURL(join(folder, "detector.js")));
    detector = await load();
    return detector.stream().push(frames[0], 0);
  },

  /** The labels that each of so many streams finds. */
  play(count) {
    const streams = Array.from({ length: count }, () => detector.stream());
    const labels = streams.map(() => []);
    frames.forEach((frame, index) => {
      streams.forEach((stream, number) => {
        for (const event of stream.push(frame, index / fps)) labels[number].push(event.label);
      });
    });
    streams.forEach((stream) => stream.close());
    return labels;
  },

  /** The kilobytes in use after each part of one long stream. */
  endure(seconds, parts) {
    const stream = detector.stream();
    const kilobytes = [];
    let index = 0;
    for (let part = 1; part <= parts; part++) {
      for (; index < (seconds * fps * part) / parts; index++) stream.push(frames[index % frames.length], index / fps);
      gc();
      const { heapUsed, external } = process.memoryUsage(); // WebAssembly's memory is external
      kilobytes.push((heapUsed + external) / 1e3);
    }
    return kilobytes;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  console.log(JSON.stringify(await jobs[name](...values)));
}
