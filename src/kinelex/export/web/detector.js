// A Kinelex detector for browsers and Node. Its types, and what they mean, are in detector.d.ts.
// This file only moves numbers in and out: every decision is made by kernels.wasm, which is compiled from the Python.

const POINT_WIDTH = 4; // x, y, z and a confidence
const EVENT_WIDTH = 5; // class, start, end, score and extent
const OPTIONS = ["skeleton", "up", "imageSize", "mirrored"];
const FORMS = "A point is [x, y], [x, y, z], [x, y, z, confidence], {x, y, z, visibility}, or null if it is not seen.";

export async function load() {
  const [code, file] = await Promise.all([
    read(new URL("./kernels.wasm", import.meta.url)),
    read(new URL("./model.bin", import.meta.url)),
  ]);
  const { manifest, contents } = parse(file);
  if (code.byteLength !== manifest.kernelBytes) throw new Error("kernels.wasm and model.bin are of different exports.");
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

/** The kernels and their memory. Views of it are made when they are needed, since it may grow and move. */
class Machine {
  #exports;
  #contents;
  #manifest;
  #shared;
  #result;

  constructor(exports, manifest, contents) {
    exports._initialize();
    this.#exports = exports;
    this.#manifest = manifest;
    this.#contents = contents;
    this.#result = this.allocate(16);
    this.#shared = this.#unpack(manifest.shared, 0);
    this.abandoned = new FinalizationRegistry(exports.free);
  }

  view(Type, address, length) {
    return new Type(this.#exports.memory.buffer, address, length);
  }

  allocate(bytes) {
    const address = this.#exports.calloc(bytes, 1) >>> 0;
    if (!address) throw new Error("There is no memory left. Close the streams that are no longer used.");
    return address;
  }

  free(address) {
    this.#exports.free(address);
  }

  /** The address of a stream's state before its first frame. So many `spare` bytes follow it. */
  newState(spare) {
    const { own, shared } = this.#manifest;
    const state = this.#unpack(own, spare);
    const words = this.view(Uint32Array, state, own.size / 4);
    for (const place of own.addresses) words[place / 4] += state;
    for (const place of shared.addresses) words[place / 4] += this.#shared;
    return state;
  }

  /** A kernel takes first where to put its result and its error, and gives 0 if all went well. */
  call(kernel, ...values) {
    const status = this.#exports[kernel](this.#result, this.#result + 8, ...values);
    this.#exports.release();
    if (status) throw new Error(`Kinelex failed in ${kernel}, perhaps for lack of memory.`);
    return this.view(Int32Array, this.#result, 1)[0];
  }

  #unpack(block, spare) {
    const address = this.allocate(block.size + spare);
    const { buffer, byteOffset } = this.#contents;
    for (const { to, from, bytes, step } of block.pieces) {
      if (step) {
        const steps = new Int16Array(buffer, byteOffset + from, bytes / 2);
        const weights = this.view(Float32Array, address + to, steps.length);
        for (let index = 0; index < steps.length; index++) weights[index] = steps[index] * step;
      } else {
        this.view(Uint8Array, address + to, bytes).set(this.#contents.subarray(from, from + bytes));
      }
    }
    return address;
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
    this.skeleton = manifest.skeleton;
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
    const { sources, values, joints } = intake;
    const sizes = { sources: 8 * sources.length, axes: 8 * 3, scores: 8 * manifest.labels.length };
    Object.assign(sizes, { points: values.byteLength, rated: joints });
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

/** Reads one tracker's points into `values`, as a stream's options say. */
class Intake {
  #manifest;
  #name;
  #adapters = {}; // by the number of coordinates: { axes } or { refusal }
  #imageSize;
  #inFractions = null; // settled by the first frame that shows somebody
  #expectsPixels;

  constructor(manifest, options) {
    const stray = Object.keys(options).find((name) => !OPTIONS.includes(name));
    if (stray) throw new Error(`A stream has no option ${shown(stray)}. It has: ${OPTIONS.join(", ")}.`);
    const { skeleton, imageSize = manifest.defaults.imageSize, mirrored = manifest.defaults.mirrored } = options;
    const tracker = trackerNamed(manifest, skeleton);
    const { up = options.imageSize && tracker.up ? "-y" : tracker.up } = options;
    const axes = manifest.axes.find((each) => each.up === up);
    if (!axes) throw new Error(`up is one of ${manifest.axes.map((each) => shown(each.up)).join(", ")}, not ${shown(up)}.`);
    if (typeof mirrored !== "boolean") throw new Error(`mirrored is true or false, not ${shown(mirrored)}.`);
    for (const dims of [2, 3]) {
      const { refusal, [mirrored ? "mirroredAxes" : "axes"]: signed } = axes[dims];
      this.#adapters[dims] = { refusal, axes: signed?.map(BigInt) };
    }
    if (axes[3].refusal) throw new Error(`These options do not fit: ${axes[3].refusal}`);
    this.#manifest = manifest;
    this.#name = skeleton ?? manifest.skeleton.name ?? "the model's skeleton";
    this.#imageSize = imageSize && sizeOf(imageSize);
    this.#expectsPixels = tracker.inImages && up === "y" && options.up === undefined && !imageSize;
    this.sources = mirrored ? tracker.mirroredSources : tracker.sources;
    this.joints = tracker.joints;
    this.values = new Float32Array(manifest.bodies * this.joints * POINT_WIDTH);
  }

  /** Gives the frame's number of coordinates, the axes for that, and the least confidence of a point that is seen. */
  read(frame) {
    const points = this.#listed(frame);
    const first = points.find((point) => point != null);
    const { dims, confidence, least } = this.#formOf(first);
    const { refusal, axes } = this.#adapters[dims];
    if (refusal) throw new Error(`This frame does not fit: ${refusal}`);
    const values = this.values.fill(NaN);
    for (let joint = 0; joint < points.length; joint++) {
      const point = points[joint];
      if (point == null) continue;
      if (typeof point !== "object" || point.length !== first.length || !(point.length || "x" in point)) {
        throw new Error(`Point ${joint} is ${shown(point)}, but the first is ${shown(first)}. ${FORMS}`);
      }
      const place = joint * POINT_WIDTH;
      values[place] = number(point.length ? point[0] : point.x, joint);
      values[place + 1] = number(point.length ? point[1] : point.y, joint);
      values[place + 2] = number(point.length ? point[2] : point.z, joint);
      if (confidence) values[place + 3] = number(point[confidence], joint);
    }
    if (first && (this.#imageSize || this.#expectsPixels)) this.#toPixels(!first.length);
    return { dims, least, axes };
  }

  /** The points of all bodies in one list. */
  #listed(frame) {
    const { bodies } = this.#manifest;
    if (frame === null || frame?.length === 0) return [];
    if (!Array.isArray(frame)) throw new Error(`A frame is a list of points, not ${shown(frame)}.`);
    if (bodies === 1) return this.#whole(frame);
    if (frame.length > bodies) {
      throw new Error(`The model is of ${bodies} bodies together, so a frame is a list of ${bodies} lists of points.`);
    }
    return frame.flatMap((body) => (body == null || body.length === 0 ? Array(this.joints).fill(null) : this.#whole(body)));
  }

  #whole(body) {
    if (!Array.isArray(body)) throw new Error(`A body is a list of points, not ${shown(body)}.`);
    if (body.length === this.joints) return body;
    throw new Error(
      `The frame has ${body.length} points for a body, but ${this.#name} has ${this.joints} joints. ` +
        "If it comes from another tracker, name its skeleton when opening the stream.",
    );
  }

  #formOf(point) {
    const { leastConfidence } = this.#manifest;
    if (point === undefined) return { dims: 3, least: 0 };
    if (typeof point === "object" && point.length >= 2 && point.length <= POINT_WIDTH) {
      const confidence = point.length === POINT_WIDTH ? POINT_WIDTH - 1 : null;
      return { dims: Math.min(point.length, 3), confidence, least: leastConfidence.confidence };
    }
    if (!(typeof point === "object" && "x" in point && "y" in point)) throw new Error(`${FORMS} Not ${shown(point)}.`);
    const confidence = Object.keys(leastConfidence).find((name) => point[name] !== undefined);
    return { dims: point.z === undefined ? 2 : 3, confidence, least: leastConfidence[confidence] ?? 0 };
  }

  /** Depth is scaled like x, as MediaPipe defines it. Points that are in pixels already stay as they are. */
  #toPixels(areObjects) {
    const values = this.values;
    this.#inFractions ??= areFractions(values, Boolean(this.#imageSize));
    if (!this.#inFractions) return;
    if (this.#imageSize) {
      const [width, height] = this.#imageSize;
      for (let place = 0; place < values.length; place += POINT_WIDTH) {
        values[place] *= width;
        values[place + 1] *= height;
        values[place + 2] *= width;
      }
    } else if (areObjects) {
      throw new Error(
        "These points look like MediaPipe's landmarks, which are fractions of a picture with y down, but the model " +
          'was trained with y up. Open the stream with { imageSize: [width, height] }, or else with { up: "y" }.',
      );
    }
  }
}

/** Whether x and y run from about 0 to 1; null if no point is seen. Unless they may be `signed`, metres are told apart. */
function areFractions(values, signed) {
  let seen = 0;
  let inside = 0;
  for (let place = 0; place < values.length; place += POINT_WIDTH) {
    const [x, y] = [values[place], values[place + 1]];
    if (Number.isNaN(x + y) || (x === 0 && y === 0)) continue;
    seen++;
    inside += Math.max(Math.abs(x), Math.abs(y)) < 4 && (signed || Math.min(x, y) > 0);
  }
  return seen ? inside > 0.7 * seen : null;
}

function trackerNamed({ trained, trackers, skeleton }, name) {
  if (name == null || name === skeleton.name) return trained;
  if (!Object.hasOwn(trackers, name)) {
    throw new Error(`There is no skeleton ${shown(name)}. There are: ${Object.keys(trackers).join(", ")}.`);
  }
  if (trackers[name].refusal) throw new Error(`${name} does not fit: ${trackers[name].refusal}`);
  return trackers[name];
}

function sizeOf(size) {
  const sides = Array.isArray(size) ? size : [size.width, size.height];
  if (sides.length === 2 && sides.every((side) => Number.isFinite(side) && side > 0)) return sides;
  throw new Error(`imageSize is [width, height], both above 0, not ${shown(size)}.`);
}

function number(value, joint) {
  if (typeof value === "number") return value;
  if (value == null) return NaN;
  throw new Error(`Point ${joint} holds ${shown(value)}, which is no number.`);
}

const byLabel = ({ labels }, values) => Object.fromEntries(labels.map((label, index) => [label, values[index]]));

function shown(value) {
  try {
    return String(JSON.stringify(value)).slice(0, 60);
  } catch {
    return typeof value;
  }
}
