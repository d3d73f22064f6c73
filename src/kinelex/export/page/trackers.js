// Which of the camera's trackers suits a model, and how its bodies become that model's frames.

const alone = (bodies) => bodies;
const together = (hands) => [{ positions: hands.map(({ positions }) => positions) }];
const joined = (hands) => [{ positions: hands.flatMap(({ positions }) => positions) }];

// The cheapest first. The camera gives one body, or a left and a right hand.
const TRACKERS = [
  { target: "body", skeleton: "mediapipe-pose", bodies: 1, framesOf: alone },
  { target: "hands", skeleton: "mediapipe-hand", bodies: 1, framesOf: alone },
  { target: "hands", skeleton: "mediapipe-hand", bodies: 2, framesOf: together },
  { target: "hands", skeleton: "mediapipe-two-hands", bodies: 1, framesOf: joined },
  { target: "both", skeleton: "mediapipe-holistic", bodies: 1, framesOf: alone },
];

/** The camera's poses are pixels with y up, whatever the training data were. */
export const openStream = (detector, { skeleton }) =>
  detector.stream({ skeleton, up: "y", imageSize: null, mirrored: false });

/** The first of the trackers whose frames the model takes, or an Error that says what it needs. */
export function trackerFor(detector) {
  const tracker = TRACKERS.find((each) => each.bodies === detector.bodies && fits(detector, each));
  if (tracker) return tracker;
  const { name, joints } = detector.skeleton;
  const group = detector.bodies > 1 ? `${detector.bodies} bodies together, each with ` : "";
  throw new Error(
    "This model needs another tracker than the page's, which follows one person or two hands from the side. " +
      `It was trained on ${group}${name ?? "a skeleton of its own"} (${joints.join(", ")}). ` +
      "Give that tracker's points to stream.push, as example/page.js does.",
  );
}

function fits(detector, tracker) {
  try {
    openStream(detector, tracker).close();
    return true;
  } catch {
    return false;
  }
}
