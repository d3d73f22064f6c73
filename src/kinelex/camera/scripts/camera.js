// A webcam, tracked in the page. No picture leaves it.

import { SKELETONS, loadTracker } from "./tracker.js";

const SLOW = 100; // ms for a picture
const REFUSALS = {
  NotAllowedError: "The browser was not allowed to use the camera. Allow it beside the address, and try again.",
  NotFoundError: "No camera was found. Plug one in, and try again.",
  NotReadableError: "The camera cannot be read. Close other programs that use it, and try again.",
};

/**
 * Show the camera in a <video>, and track each picture that there is time for.
 *
 * `target` is "body", "hands" or "both". `filesOf(name)` gives, or promises, the address of the folder with MediaPipe's
 * package of that name. `onFrames` gets each picture's frames, as { time, positions, person? }.
 * Gives { skeleton, stop, ended }. `ended` is a promise, which fails if the camera or the tracker does.
 */
export async function startCamera(video, { target = "body", filesOf, onFrames }) {
  const stream = await openStream();
  const stopping = new AbortController();
  const stop = (fault) => {
    stopping.abort(fault);
    stream.getTracks().forEach((track) => track.stop());
    if (video.srcObject === stream) video.srcObject = null;
  };
  stream.getVideoTracks()[0].onended = () => stop(new Error("The camera was disconnected."));
  try {
    Object.assign(video, { srcObject: stream, muted: true, playsInline: true });
    await video.play();
    const tracker = await loadTracker(target, filesOf);
    const ended = follow(video, tracker, onFrames, stopping.signal).finally(stop);
    return { skeleton: SKELETONS[target], stop: () => stop(null), ended };
  } catch (error) {
    stop();
    throw error;
  }
}

async function openStream() {
  if (!navigator.mediaDevices) throw new Error("Browsers offer the camera only to pages at localhost, or over HTTPS.");
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 960, frameRate: 30 } });
  } catch (error) {
    throw new Error(REFUSALS[error.name] ?? `The camera did not start: ${error.message}`);
  }
}

async function follow(video, tracker, onFrames, signal) {
  const picture = document.createElement("canvas"); // so that a body and its hands are found in the same one
  try {
    while (await nextPicture(video, signal)) {
      const time = performance.now() / 1000;
      Object.assign(picture, { width: video.videoWidth, height: video.videoHeight });
      picture.getContext("2d").drawImage(video, 0, 0);
      const bodies = await tracker.track(picture);
      if (!signal.aborted) onFrames(bodies.map((body) => ({ time, ...body })));
      await rest(performance.now() - 1000 * time);
    }
  } finally {
    await tracker.close();
  }
  if (signal.reason) throw signal.reason;
}

/** Tracking blocks the page. Where it is slow, the page gets a share of the time, so that its buttons still answer. */
const rest = (took) => took > SLOW && new Promise((resolve) => setTimeout(resolve, took / 4));

/** Wait for a new picture, and say whether there is one. */
function nextPicture(video, signal) {
  return new Promise((resolve) => {
    const settle = () => {
      signal.removeEventListener("abort", settle);
      resolve(!signal.aborted);
    };
    signal.addEventListener("abort", settle);
    if (signal.aborted) settle();
    else video.requestVideoFrameCallback(settle);
  });
}
