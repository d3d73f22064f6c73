"use strict";

/** The video behind a scene (see backdrop.py), and the box that turns it off. `redraw` is told of each change. */
class Backdrop {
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
    return this.leads || (this.shown && this.video.seeking) ? (this.pictureTime ?? time) : time;
  }

  get shown() {
    return this.box.checked && this.video.videoWidth > 0 && !this.video.error;
  }

  /** Whether the video is under way, and so keeps the time. */
  get leads() {
    return this.shown && !this.video.paused;
  }

  /** Have the video play on from a time at this rate or, at 0, stand still there. */
  follow(time, rate) {
    const { video } = this;
    video.hidden = !this.shown;
    const plays = this.shown && rate > 0 && time < video.duration && !(video.ended && time >= video.currentTime);
    if (!plays) video.pause();
    if (this.shown && video.paused && !video.seeking) this.jump(time);
    if (plays) video.playbackRate = rate;
    if (plays && video.paused) video.play().catch(() => {}); // if it may not play, it is stepped through
  }

  jump(time) {
    if (Math.abs(this.video.currentTime - Math.min(time, this.video.duration)) > 1e-3) this.video.currentTime = time;
  }

  /** A person with their packed pose in fractions of the picture. */
  placed(person) {
    const sides = this.inFractions ? [1, 1] : [this.video.videoWidth, this.video.videoHeight];
    const place = (point) =>
      this.axes.map((axis, at) => (axis.factor * point[at] + axis.offset) / sides[at] + Number(axis.from_far_edge));
    return { ...person, pose: person.pose.map((point) => point && place(point)) };
  }
}
