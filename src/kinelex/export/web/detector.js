// A Kinelex detector for browsers and Node. Its types, and what they mean, are in detector.d.ts.
// These scripts only move numbers in and out: every decision is made by kernels.wasm, which is compiled from the Python.

import { Intake, shown } from "./intake.js";
import { Machine } from "./machine.js";

const EVENT_WIDTH = 5; // class, start, end, score and extent

export async function load() {
  const [code, file] = await Promise.all([
    read(new URL("./kernels.wasm", import.meta.url)),
    read(new URL("./model.bin", import.meta.url)),
  ]);
  const { manifest, contents } = parse(file);
  if (code.byteLength !== manifest.kernelBytes) {
    throw new Error("kernels.wasm is damaged, or of another export than model.bin. Export the model again.");
  }
  const { instance } = await WebAssembly.instantiate(code);
  return new Detector(new Machine(instance.exports, manifest, contents), manifest);
}

async function read(url) {
  if (url.protocol === "file:" && globalThis.process?.versions?.node) {
    const files = "node:fs/promises"; // in a variable, so that bundlers leave it alone
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return new Uint8Array(await readFile(url)).buffer;
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Could not load ${url}: ${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}

function parse(file) {
  try {
    const length = new DataView(file).getUint32(0, true);
    const manifest = JSON.parse(new TextDecoder().decode(new Uint8Array(file, 4, length)));
    return { manifest, contents: new Uint8Array(file, 4 + length, manifest.contentBytes) };
  } catch (cause) {
    throw new Error("model.bin is damaged or cut short. Export the model again.", { cause });
  }
}

class Detector {
  #machine;
  #manifest;

  constructor(machine, manifest) {
    this.#machine = machine;
    this.#manifest = manifest;
    this.labels = [...manifest.labels];
    this.kinds = byLabel(manifest, manifest.kinds);
    this.skeleton = manifest.trained.skeleton;
    this.bodies = manifest.bodies;
  }

  stream(options = {}) {
    return new Stream(this.#machine, this.#manifest, new Intake(this.#manifest, options ?? {}));
  }
}

class Stream {
  #machine;
  #manifest;
  #intake;
  #state;
  #at = {}; // the addresses of what the kernels are given

  constructor(machine, manifest, intake) {
    this.#machine = machine;
    this.#manifest = manifest;
    this.#intake = intake;
    this.skeleton = intake.skeleton;
    const { sources, values, joints } = intake;
    // In bytes. The widest numbers come first, so that all are aligned.
    const sizes = {
      sources: 8 * sources.length,
      axes: 8 * 3,
      scores: 8 * manifest.labels.length,
      points: values.byteLength,
      rated: joints,
    };
    this.#state = machine.newState(Object.values(sizes).reduce((sum, size) => sum + size));
    let address = this.#state + manifest.own.size;
    for (const [name, size] of Object.entries(sizes)) {
      this.#at[name] = address;
      address += size;
    }
    machine.view(BigInt64Array, this.#at.sources, sources.length).set(sources.map(BigInt));
    machine.abandoned.register(this, this.#state, this);
  }

  push(points, seconds) {
    if (typeof seconds !== "number") throw new Error(`The time is a number of seconds, not ${shown(seconds)}.`);
    const state = this.#openState();
    const { values, joints } = this.#intake;
    const { dims, least, axes } = this.#intake.read(points);
    const at = this.#at;
    this.#machine.view(Float32Array, at.points, values.length).set(values);
    this.#machine.view(BigInt64Array, at.axes, axes.length).set(axes);
    const frame = [at.points, joints, dims, least, at.rated, at.sources, at.axes, seconds];
    return this.#events(this.#machine.call("push", state, ...frame));
  }

  flush() {
    return this.#events(this.#machine.call("flush", this.#openState()));
  }

  get current() {
    return this.#events(this.#machine.call("writeCurrent", this.#openState()))[0] ?? null;
  }

  get scores() {
    const count = this.#machine.call("writeScores", this.#openState(), this.#at.scores);
    return byLabel(this.#manifest, this.#machine.view(Float64Array, this.#at.scores, count));
  }

  get dropped() {
    return this.#machine.call("dropped", this.#openState());
  }

  close() {
    if (this.#machine.abandoned.unregister(this)) this.#machine.free(this.#state);
    this.#state = null;
  }

  #openState() {
    if (this.#state === null) throw new Error("This stream is closed.");
    return this.#state;
  }

  #events(count) {
    const events = [];
    for (let row = 0; row < count; row++) {
      const address = this.#state + this.#manifest.events + 8 * EVENT_WIDTH * row;
      const [target, start, end, score, extent] = this.#machine.view(Float64Array, address, EVENT_WIDTH);
      events.push({ label: this.#manifest.labels[target], start, end, score, extent: extent >= 0 ? extent : null });
    }
    return events;
  }
}

const byLabel = ({ labels }, values) => Object.fromEntries(labels.map((label, index) => [label, values[index]]));
