// MediaPipe's solutions, loaded from a folder and asked about one picture at a time.

import { HandSides, handsAtWrists } from "./hands.js";
import { BODY_JOINTS, poseOf } from "./poses.js";

/** Kinelex's name for the joints that each target has. */
export const SKELETONS = { body: "mediapipe-pose", hands: "mediapipe-hand", both: "mediapipe-holistic" };

const PACKAGES = {
  pose: { className: "Pose", options: { modelComplexity: 1, smoothLandmarks: true } },
  hands: { className: "Hands", options: { modelComplexity: 1, maxNumHands: 2 } },
};

/** Gives { track, close }. `track(canvas)` promises a { positions, person? } for the body, or for each hand. */
export async function loadTracker(target, filesOf) {
  // One after the other, since the packages start up through the same global names.
  const pose = target === "hands" ? null : await loadSolution("pose", await filesOf("pose"));
  const hands = target === "body" ? null : await loadSolution("hands", await filesOf("hands"));
  const sides = new HandSides();
  return {
    async track(picture) {
      const seenHands = hands ? handsIn(await hands.process(picture), picture) : [];
      if (!pose) return Object.entries(sides.assign(seenHands)).map(([person, positions]) => ({ positions, person }));
      const { poseLandmarks } = await pose.process(picture);
      const body = poseLandmarks ? poseOf(poseLandmarks, picture) : Array(BODY_JOINTS).fill(null);
      if (!hands) return [{ positions: body }];
      const { left, right } = handsAtWrists(seenHands, body);
      return [{ positions: [...body, ...left, ...right] }];
    },
    close: () => Promise.all([pose?.close(), hands?.close()]),
  };
}

function handsIn({ multiHandLandmarks = [], multiHandedness }, picture) {
  return multiHandLandmarks.map((landmarks, index) => {
    const { label, score } = multiHandedness[index];
    const isLeft = label === "Right"; // MediaPipe expects a mirror image
    return { leftness: isLeft ? score - 0.5 : 0.5 - score, pose: poseOf(landmarks, picture) };
  });
}

async function loadSolution(name, folder) {
  const { className, options } = PACKAGES[name];
  const graphics = document.createElement("canvas").getContext("webgl2");
  if (!graphics) throw new Error("Tracking needs WebGL. Turn on the browser's graphics acceleration, and try again.");
  if (!globalThis[className]) await loadScript(`${folder}/${name}.js`);
  const solution = new globalThis[className]({ locateFile: (file) => `${folder}/${file}` });
  let latest;
  solution.setOptions(isEmulated(graphics) ? { ...options, useCpuInference: true } : options);
  solution.onResults((results) => void (latest = results));
  await solution.initialize();
  return {
    async process(image) {
      latest = {};
      await solution.send({ image });
      return latest;
    },
    close: () => solution.close(),
  };
}

/** Whether software stands in for a graphics card. The networks then run several times faster without it. */
function isEmulated(graphics) {
  const name = graphics.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? graphics.RENDERER;
  return /swiftshader|llvmpipe|softpipe|basic render/i.test(graphics.getParameter(name));
}

function loadScript(src) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`The tracker could not be loaded from ${src}.`));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}
