// A Kinelex detector for browsers and Node. Its types, and what they mean, are in detector.d.ts.
// These scripts check what they are given, and move numbers in and out. kernels.wasm, compiled from the Python, reads them.

import { readFiles } from "./files.js";
import { Intake, shown } from "./intake.js";
import { Machine } from "./machine.js";

const UNSCALED = [1, 1];
const UPSIDE_DOWN =
  "These points look like MediaPipe's landmarks, which are fractions of a picture with y down, but the model " +
  'was trained with y up. Open the stream with { imageSize: [width, height] }, or else with { up: "y" }.';

export async function load() {
  const { code, manifest, contents } = await readFiles();
  const { instance } = await WebAssembly.instantiate(code);
  return new Detector(new Machine(instance.exports, manifest, contents), manifest);
}

class Detector {
  #machine;
  #manifest;

  constructor(machine, manifest) {
    this.#machine = machine;
    this.#manifest = manifest;
    this.labels = [...manifest.labels];
    this.kinds = named(manifest.labels, manifest.kinds);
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
  #scale; // [width, height], from the first frame that shows somebody
  #loneAt; // when the latest lone frame was pushed, in real milliseconds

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
      frame: values.byteLength,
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
    checkTime(seconds, this.#manifest);
    const machine = this.#machine;
    const at = this.#at;
    const state = this.#openState();
    const { values, joints } = this.#intake;
    const { dims, least, axes } = this.#intake.read(points);
    machine.view(Float32Array, at.points, values.length).set(values);
    machine.view(BigInt64Array, at.axes, axes.length).set(axes);
    const seen = machine.call("readPoints", state, at.frame, joints, dims, at.points, least, at.rated);
    if (seen) this.#scale ??= this.#scaleOf([state, at.frame, joints, dims]);
    const [width, height] = this.#scale ?? UNSCALED;
    const count = machine.call("push", state, at.frame, joints, dims, width, height, at.sources, at.axes, seconds);
    this.#checkPace();
    return this.#events(count, this.#manifest.events);
  }

  flush() {
    return this.#events(this.#machine.call("flush", this.#openState()), this.#manifest.events);
  }

  get current() {
    return this.#events(this.#machine.call("writeCurrent", this.#openState()), this.#manifest.current)[0] ?? null;
  }

  get scores() {
    const count = this.#machine.call("writeScores", this.#openState(), this.#at.scores);
    return named(this.#manifest.labels, this.#machine.view(Float64Array, this.#at.scores, count));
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

  /** Points that are in pixels already stay as they are. */
  #scaleOf(frame) {
    const { imageSize, refusesFractions } = this.#intake;
    if (refusesFractions && this.#machine.call("inFractions", ...frame)) throw new Error(UPSIDE_DOWN);
    return imageSize && !this.#machine.call("inPixels", ...frame) ? imageSize : UNSCALED;
  }

  /** Frames that really are pushed so seldom, as in a hidden tab, are no mistake. */
  #checkPace() {
    const count = this.#machine.call("loneFrames", this.#state);
    if (!count) return;
    const { many, apart, message } = this.#manifest.loneFrames;
    const waited = (performance.now() - this.#loneAt) / 1000;
    this.#loneAt = performance.now();
    if (count === many && waited < apart / 2) throw new Error(message);
  }

  /** So many rows from an offset in the stream's state. */
  #events(count, offset) {
    const { labels, eventColumns } = this.#manifest;
    const width = eventColumns.length;
    const events = [];
    for (let row = 0; row < count; row++) {
      const values = this.#machine.view(Float64Array, this.#state + offset + 8 * width * row, width);
      const { target, start, end, score, extent } = named(eventColumns, values);
      events.push({ label: labels[target], start, end, score, extent: extent >= 0 ? extent : null });
    }
    return events;
  }
}

function checkTime(seconds, { latestTime }) {
  if (!Number.isFinite(seconds)) throw new Error(`The time is a number of seconds, not ${shown(seconds)}.`);
  if (Math.abs(seconds) >= latestTime) {
    throw new Error(`The time ${seconds} is too large to be in seconds. Divide milliseconds by 1000.`);
  }
}

const named = (names, values) => Object.fromEntries(names.map((name, index) => [name, values[index]]));
