// A video under a skeleton, for `kinelex show` and the studio. A plain script that defines `Footage`.
"use strict";

class Footage {
  /** Where poses lie in the picture, as { axes, in_fractions } (see backdrop.py). Without it there is no video. */
  placement = null;
  /** Of the latest picture that was put on the screen. */
  pictureTime = null;

  /** `redraw` is called whenever the video has another picture, or has failed. */
  constructor(video, redraw) {
    this.video = video;
    for (const name of ["error", "loadeddata", "seeked"]) video.addEventListener(name, () => redraw());
    const presented = (_, { mediaTime }) => {
      this.pictureTime = mediaTime;
      redraw();
      video.requestVideoFrameCallback(presented);
    };
    video.requestVideoFrameCallback?.(presented);
  }

  get shown() {
    return Boolean(this.placement && this.video.videoWidth && !this.video.error);
  }

  /** A browser that can decode only the sound reports no error. */
  get unplayable() {
    const { error, readyState, videoWidth } = this.video;
    return Boolean(this.placement && (error || (readyState && !videoWidth)));
  }

  /** The time for which to draw the skeleton: that of the picture at hand, which lags on a busy machine. */
  timeShown(time) {
    return this.shown && (this.video.seeking || !this.video.paused) ? (this.pictureTime ?? time) : time;
  }

  /** A point in fractions of the picture. */
  inPicture(point) {
    const { axes, in_fractions: inFractions } = this.placement;
    const sides = inFractions ? [1, 1] : [this.video.videoWidth, this.video.videoHeight];
    return axes.map((axis, at) => (axis.factor * point[at] + axis.offset) / sides[at] + Number(axis.from_far_edge));
  }
}
