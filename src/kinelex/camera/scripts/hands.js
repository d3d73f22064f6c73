// Which hand is the left one. A hand is { leftness, pose }, with a leftness from -0.5 to 0.5.

import { HAND_JOINTS } from "./poses.js";

const WRISTS = { left: 15, right: 16 }; // among a body's joints
const SIDE_MEMORY = 0.9; // of the evidence for a hand's side, from one picture to the next
// Distances, in lengths of a hand.
const HAND_REACH = 2; // how far one may move from one picture to the next, or lie from a body's wrist
const SAME_HAND = 0.6; // two of one side that are closer are one, found twice

const unseen = () => Array(HAND_JOINTS).fill(null);
const between = (one, other) => Math.hypot(...one.map((value, axis) => value - other[axis]));
const lengthOf = (pose) => Math.max(...pose.map((joint) => between(pose[0], joint))) || 1;

/** How far apart the joints of two hands are on average. */
function distance({ pose: one }, { pose: other }) {
  const sum = one.reduce((total, joint, index) => total + between(joint, other[index]), 0);
  return sum / one.length / Math.max(lengthOf(one), lengthOf(other));
}

/** Without a body to go by. MediaPipe errs in single pictures, so its verdicts are summed, as the feeder does. */
export class HandSides {
  #before = [];

  /** The { left, right } poses among the hands of the next picture. */
  assign(seen) {
    const isTwin = (hand, other) => hand.leftness * other.leftness > 0 && distance(hand, other) < SAME_HAND;
    const distinct = seen.filter((hand, index) => !seen.slice(0, index).some((other) => isTwin(hand, other)));
    const hands = distinct.map((hand) => this.#continued(hand)).sort((a, b) => b.leftness - a.leftness);
    this.#before = hands;
    const [first, second] = hands;
    if (first && !second && first.leftness < 0) return { left: unseen(), right: first.pose };
    return { left: first?.pose ?? unseen(), right: second?.pose ?? unseen() };
  }

  #continued(hand) {
    const [nearest] = this.#before.toSorted((a, b) => distance(hand, a) - distance(hand, b));
    if (!nearest || distance(hand, nearest) > HAND_REACH) return hand;
    return { ...hand, leftness: hand.leftness + SIDE_MEMORY * nearest.leftness };
  }
}

/** The { left, right } poses of the hands at a body's wrists. Anybody else's are left out. */
export function handsAtWrists(hands, body) {
  const pairs = Object.entries(WRISTS)
    .filter(([, joint]) => body[joint])
    .flatMap(([side, joint]) =>
      // A hand's depth is measured from its own wrist, and a body's from the hips.
      hands.map(({ pose }) => ({ side, pose, gap: between(pose[0].slice(0, 2), body[joint]) / lengthOf(pose) })),
    );
  const found = {};
  for (const { side, pose, gap } of pairs.sort((a, b) => a.gap - b.gap)) {
    if (gap < HAND_REACH && !found[side] && !Object.values(found).includes(pose)) found[side] = pose;
  }
  return { left: unseen(), right: unseen(), ...found };
}
