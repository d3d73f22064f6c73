// From a tracker's points, and a stream's options, to the numbers that the kernels take.

const POINT_WIDTH = 4; // x, y, z and a confidence
const OPTIONS = ["skeleton", "up", "imageSize", "mirrored"];
const FORMS = "A point is [x, y], [x, y, z], [x, y, z, confidence], {x, y, z, visibility}, or null if it is not seen.";
// Points are fractions of a picture if most are below this. Trackers place joints well beyond its edges.
const LARGEST_FRACTION = 4;
const MOST = 0.7;

/** Reads one tracker's frames into `values`. `sources` says which of its `joints` make each of the model's. */
export class Intake {
  #manifest;
  #adapters; // by the number of coordinates: { axes } or { refusal }
  #imageSize;
  #inFractions = null; // settled by the first frame that shows somebody
  #refusesLandmarks; // whether MediaPipe's own would be taken upside down

  constructor(manifest, options) {
    checkNames(options);
    const { imageSize = manifest.defaults.imageSize, mirrored = manifest.defaults.mirrored } = options;
    if (typeof mirrored !== "boolean") throw new Error(`mirrored is true or false, not ${shown(mirrored)}.`);
    const tracker = trackerNamed(manifest, options.skeleton);
    const { up = options.imageSize && tracker.up ? "-y" : tracker.up } = options;
    this.#manifest = manifest;
    this.#adapters = adaptersFor(manifest, up, mirrored);
    this.#imageSize = imageSize === null ? null : sizeOf(imageSize);
    this.#refusesLandmarks = tracker.inImages && up === "y" && options.up === undefined;
    this.skeleton = tracker.skeleton;
    this.joints = tracker.skeleton.joints.length;
    this.sources = mirrored ? tracker.mirroredSources : tracker.sources;
    this.values = new Float32Array(manifest.bodies * this.joints * POINT_WIDTH);
  }

  /** Gives the frame's number of coordinates, the axes for that, and the least confidence of a point that is seen. */
  read(frame) {
    const points = this.#listed(frame);
    const first = points.find((point) => point != null);
    const { dims, confidence, least } = this.#formOf(first);
    const { refusal, axes } = this.#adapters[dims];
    if (refusal) throw new Error(`This frame does not fit: ${refusal}`);
    this.#copy(points, first, confidence);
    if (first && !first.length && this.#refusesLandmarks) this.#checkWayUp();
    if (this.#imageSize) this.#toPixels();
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

  #copy(points, first, confidence) {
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
  }

  /** Once a frame has passed, the tracker is known to send something else. */
  #checkWayUp() {
    const inFractions = areFractions(this.values, false);
    if (inFractions === false) this.#refusesLandmarks = false;
    if (!inFractions) return;
    throw new Error(
      "These points look like MediaPipe's landmarks, which are fractions of a picture with y down, but the model " +
        'was trained with y up. Open the stream with { imageSize: [width, height] }, or else with { up: "y" }.',
    );
  }

  /** Depth is scaled like x, as MediaPipe defines it. Points that are in pixels already stay as they are. */
  #toPixels() {
    const { values } = this;
    this.#inFractions ??= areFractions(values, true);
    if (!this.#inFractions) return;
    const [width, height] = this.#imageSize;
    for (let place = 0; place < values.length; place += POINT_WIDTH) {
      values[place] *= width;
      values[place + 1] *= height;
      values[place + 2] *= width;
    }
  }
}

function checkNames(options) {
  if (typeof options !== "object") throw new Error(`A stream's options are an object, not ${shown(options)}.`);
  const stray = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (stray) throw new Error(`A stream has no option ${shown(stray)}. It has: ${OPTIONS.join(", ")}.`);
}

function trackerNamed({ trained, trackers }, name) {
  if (name == null || name === trained.skeleton.name) return trained;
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

/** Whether x and y run from about 0 to 1; null if no point is seen. Unless they may be `signed`, metres are told apart. */
function areFractions(values, signed) {
  let seen = 0;
  let inside = 0;
  for (let place = 0; place < values.length; place += POINT_WIDTH) {
    const x = values[place];
    const y = values[place + 1];
    if (Number.isNaN(x + y) || (x === 0 && y === 0)) continue;
    seen++;
    inside += Math.max(Math.abs(x), Math.abs(y)) < LARGEST_FRACTION && (signed || Math.min(x, y) > 0);
  }
  return seen ? inside > MOST * seen : null;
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
  try {
    return String(JSON.stringify(value)).slice(0, 60);
  } catch {
    return typeof value;
  }
}
