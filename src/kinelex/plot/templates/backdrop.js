"use strict";

/** The video behind a scene (see backdrop.py), and the box that turns it off. `redraw` is told of each change. */
class Backdrop {
  static IN_STEP = 0.02; // seconds of playing by which the video may be ahead of the skeleton

  constructor(element, { axes, in_fractions: inFractions }, redraw) {
    const video = element.querySelector("video");
    Object.assign(this, { video, axes, inFractions, box: element.querySelector(".with-video") });
    const check = () => {
      // A browser that can decode only the sound reports no error.
      const unplayable = Boolean(video.error) || (video.readyState > 0 && !video.videoWidth);
      element.querySelector(".unplayable").hidden = !unplayable;
      this.box.parentElement.hidden = unplayable;
    };
    for (const name of ["error", "loadeddata", "seeked"]) video.addEventListener(name, () => (check(), redraw()));
    this.box.onchange = redraw;
    check();
    const presented = (_, { mediaTime }) => {
      this.pictureTime = mediaTime;
      redraw();
      video.requestVideoFrameCallback(presented);
    };
    video.requestVideoFrameCallback?.(presented);
  }

  /** The time for which to draw the skeleton: that of the picture at hand, which lags on a busy machine. */
  timeShown(time) {
    return this.leads ? (this.pictureTime ?? time) : time;
  }

  get shown() {
    return this.box.checked && this.video.videoWidth > 0 && !this.video.error;
  }

  /** Whether the video is under way, and so keeps the time. */
  get leads() {
    return this.shown && !this.video.paused;
  }

  /** Bring the video to a time, and have it play at this rate or, at 0, stand still. */
  follow(time, rate) {
    const { video } = this;
    const plays = this.shown && rate > 0 && time < video.duration;
    if (plays) video.playbackRate = rate;
    if (plays && video.paused) video.play().catch(() => {}); // if it may not play, it is stepped through
    if (!plays) video.pause();
    const lag = Math.abs(video.currentTime - Math.min(time, video.duration));
    if (this.shown && !video.seeking && lag > (this.leads ? Backdrop.IN_STEP * rate : 1e-3)) video.currentTime = time;
  }

  /** A packed pose, in fractions of the picture. */
  placed(pose) {
    const sides = this.inFractions ? [1, 1] : [this.video.videoWidth, this.video.videoHeight];
    const place = (point) =>
      this.axes.map((axis, at) => (axis.factor * point[at] + axis.offset) / sides[at] + Number(axis.from_far_edge));
    return pose.map((point) => point && place(point));
  }
}
