// MediaPipe's landmarks as Kinelex has them from videos: in pixels, with y up and z towards the camera.

export const BODY_JOINTS = 33;
export const HAND_JOINTS = 21;
export const LEAST_VISIBILITY = 0.3;

const rounded = (value) => Math.round(100 * value) / 100;

/** Such a pose in fractions of its picture, from the top left, for drawing over it. */
export const inPicture = (pose, { videoWidth, videoHeight }) =>
  pose.map((point) => point && [point[0] / videoWidth, 1 - point[1] / videoHeight]);

/** A list of [x, y, z], with null for a joint that is not seen. Hands' landmarks have no visibility. */
export function poseOf(landmarks, { width, height }) {
  return landmarks.map(({ x, y, z, visibility = 1 }) =>
    visibility < LEAST_VISIBILITY ? null : [x * width, (1 - y) * height, -z * width].map(rounded),
  );
}
