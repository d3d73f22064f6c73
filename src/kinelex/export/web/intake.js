// From a tracker's points, and a stream's options, to the numbers that the kernels take.

const OPTIONS = ["skeleton", "up", "imageSize", "mirrored"];
const FORMS = "A point is [x, y], [x, y, z], [x, y, z, confidence], {x, y, z, visibility}, or null if it is not seen.";

/** Reads one tracker's frames into `values`. `sources` says which of its `joints` make each of the model's. */
export class Intake {
  #manifest;
  #adapters; // by the number of coordinates: { axes } or { refusal }

  constructor(manifest, options) {
    checkNames(options);
    const { imageSize = manifest.defaults.imageSize, mirrored = manifest.defaults.mirrored } = options;
    if (typeof mirrored !== "boolean") throw new Error(`mirrored is true or false, not ${shown(mirrored)}.`);
    const tracker = trackerNamed(manifest, options.skeleton);
    const { up = options.imageSize && tracker.up ? "-y" : tracker.up } = options;
    this.#manifest = manifest;
    this.#adapters = adaptersFor(manifest, up, mirrored);
    this.imageSize = imageSize === null ? null : sizeOf(imageSize);
    // Nobody said that y is up: that is only how the model was trained, unlike its tracker's own output.
    this.refusesFractions = manifest.turnedUpright && options.skeleton == null && options.up === undefined && up === "y";
    this.skeleton = tracker.skeleton;
    this.joints = tracker.skeleton.joints.length;
    this.sources = mirrored ? tracker.mirroredSources : tracker.sources;
    this.values = new Float32Array(manifest.bodies * this.joints * manifest.pointWidth);
  }

  /** Gives the frame's number of coordinates, the axes for that, and the least confidence of a point that is seen. */
  read(frame) {
    const points = this.#listed(frame);
    const first = points.find((point) => point != null);
    const { dims, confidence, least } = this.#formOf(first);
    const { refusal, axes } = this.#adapters[dims];
    if (refusal) throw new Error(`This frame does not fit: ${refusal}`);
    this.#copy(points, first, confidence);
    return { dims, least, axes };
  }

  /** The points of all bodies in one list. */
  #listed(frame) {
    const { bodies } = this.#manifest;
    if (isEmpty(frame)) return [];
    if (!Array.isArray(frame)) throw new Error(`A frame is a list of points, not ${shown(frame)}.`);
    if (bodies === 1) return this.#whole(frame);
    if (frame.length > bodies) {
      throw new Error(`The model is of ${bodies} bodies together, so a frame is a list of ${bodies} lists of points.`);
    }
    return Array.from(frame, (body) => (isEmpty(body) ? Array(this.joints) : this.#whole(body))).reduce(joined);
  }

  #whole(body) {
    if (!Array.isArray(body)) throw new Error(`A body is a list of points, not ${shown(body)}.`);
    if (body.length === this.joints) return body;
    if (body.some((each) => Array.isArray(each) && each.length === this.joints && typeof each[0] === "object")) {
      throw new Error("This is a list of bodies, but a stream follows one. Push each body to a stream of its own.");
    }
    throw new Error(
      `The frame has ${body.length} points for a body, but ${this.skeleton.name ?? "the model's skeleton"} has ` +
        `${this.joints} joints. If it comes from another tracker, name its skeleton when opening the stream.`,
    );
  }

  /** The number of coordinates, and the key and least value of any confidence. */
  #formOf(point) {
    const { leastConfidence, pointWidth } = this.#manifest;
    if (point === undefined) return { dims: 3, least: 0 };
    if (typeof point === "object" && point.length >= 2 && point.length <= pointWidth) {
      const confidence = point.length === pointWidth ? pointWidth - 1 : null;
      return { dims: Math.min(point.length, 3), confidence, least: leastConfidence.confidence };
    }
    if (!(typeof point === "object" && "x" in point && "y" in point)) throw new Error(`${FORMS} Not ${shown(point)}.`);
    const confidence = Object.keys(leastConfidence).find((name) => point[name] !== undefined);
    return { dims: point.z === undefined ? 2 : 3, confidence, least: leastConfidence[confidence] ?? 0 };
  }

  #copy(points, first, confidence) {
    const { pointWidth } = this.#manifest;
    const values = this.values.fill(NaN);
    for (let joint = 0; joint < points.length; joint++) {
      const point = points[joint];
      if (point == null) continue;
      if (typeof point !== "object" || point.length !== first.length || !(point.length || "x" in point)) {
        throw new Error(`Point ${joint} is ${shown(point)}, but the first is ${shown(first)}. ${FORMS}`);
      }
      const place = joint * pointWidth;
      values[place] = number(point.length ? point[0] : point.x, joint);
      values[place + 1] = number(point.length ? point[1] : point.y, joint);
      values[place + 2] = number(point.length ? point[2] : point.z, joint);
      if (confidence) values[place + pointWidth - 1] = number(point[confidence], joint);
    }
  }
}

function checkNames(options) {
  if (typeof options !== "object") throw new Error(`A stream's options are an object, not ${shown(options)}.`);
  const stray = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (stray) throw new Error(`A stream has no option ${shown(stray)}. It has: ${OPTIONS.join(", ")}.`);
}

/** A named tracker has its usual `up`, even if the model was trained on its joints with another. */
function trackerNamed({ trained, trackers }, name) {
  if (name == null) return trained;
  if (!Object.hasOwn(trackers, name)) {
    throw new Error(`There is no skeleton ${shown(name)}. There are: ${Object.keys(trackers).join(", ")}.`);
  }
  if (trackers[name].refusal) throw new Error(`${name} does not fit: ${trackers[name].refusal}`);
  return trackers[name];
}

function adaptersFor(manifest, up, mirrored) {
  const byDims = manifest.axes.find((each) => each.up === up);
  if (!byDims) {
    throw new Error(`up is one of ${manifest.axes.map((each) => shown(each.up)).join(", ")}, not ${shown(up)}.`);
  }
  if (byDims[3].refusal) throw new Error(`These options do not fit: ${byDims[3].refusal}`);
  const adapter = ({ refusal, axes, mirroredAxes }) => ({ refusal, axes: (mirrored ? mirroredAxes : axes)?.map(BigInt) });
  return { 2: adapter(byDims[2]), 3: adapter(byDims[3]) };
}

function sizeOf(size) {
  const sides = Array.isArray(size) ? [...size] : [size.width, size.height];
  if (sides.length === 2 && sides.every((side) => Number.isFinite(side) && side > 0)) return sides;
  throw new Error(`imageSize is [width, height], both above 0, not ${shown(size)}.`);
}

const isEmpty = (list) => list == null || (Array.isArray(list) && list.length === 0);
const joined = (points, more) => points.concat(more);

function number(value, joint) {
  if (typeof value === "number") return value;
  if (value == null) return NaN;
  throw new Error(`Point ${joint} holds ${shown(value)}, which is no number.`);
}

/** Any value, briefly, for a message. */
export function shown(value) {
  if (typeof value === "number") return String(value); // JSON has no NaN
  try {
    return String(JSON.stringify(value)).slice(0, 60);
  } catch {
    return typeof value;
  }
}
