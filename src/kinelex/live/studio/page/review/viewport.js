// The part of a recording that the track shows.

import { clamp } from "./annotation.js";

const NARROWEST = 1; // seconds
const AT_FIRST = 60;
const MARGIN = 0.1; // of the width, left before a time that is brought into view

export class Viewport {
  constructor({ start, end }) {
    Object.assign(this, { start, end, from: start, length: Math.min(end - start, AT_FIRST) });
  }

  get to() {
    return this.from + this.length;
  }

  get whole() {
    return this.length >= this.end - this.start;
  }

  /** Where a time is, from 0 at the left edge to 1 at the right. */
  share(time) {
    return (time - this.from) / this.length;
  }

  timeAt(share) {
    return this.from + share * this.length;
  }

  startAt(time) {
    this.from = clamp(time, this.start, this.end - this.length);
  }

  /** Show `factor` times less, and keep `time` where it is. */
  zoom(factor, time) {
    const share = clamp(this.share(time), 0, 1);
    const anchor = this.timeAt(share);
    this.length = Math.min(Math.max(this.length / factor, NARROWEST), this.end - this.start);
    this.startAt(anchor - share * this.length);
  }

  /** Bring a time into view, and say whether that moved anything. */
  reveal(time) {
    if (this.from <= time && time <= this.to) return false;
    this.startAt(time - MARGIN * this.length);
    return true;
  }
}
