// The video of a recording, and where the recording's joints lie in its picture.

export class Film {
  #placement = null;
  #pictureTime = 0;

  /** `redraw` is called whenever the <video> has another picture, or has failed. */
  constructor(video, redraw) {
    this.video = video;
    video.onloadeddata = video.onseeked = video.onerror = redraw;
    const presented = (_, { mediaTime }) => {
      this.#pictureTime = mediaTime;
      redraw();
      video.requestVideoFrameCallback(presented);
    };
    video.requestVideoFrameCallback(presented);
  }

  load(take) {
    this.#placement = take?.video;
    this.#pictureTime = 0;
    if (take?.video) this.video.src = `video?${new URLSearchParams({ file: take.file })}`;
    else this.video.removeAttribute("src");
    this.video.load();
  }

  get shown() {
    return Boolean(this.#placement && this.video.videoWidth && !this.video.error);
  }

  /** A browser that can decode only the sound reports no error. */
  get unplayable() {
    return Boolean(this.#placement && !this.shown && (this.video.error || this.video.readyState));
  }

  /** The time for which to draw the skeleton: that of the picture at hand, which lags on a busy machine. */
  timeShown(time) {
    return this.shown && (this.video.seeking || !this.video.paused) ? this.#pictureTime : time;
  }

  seek(time) {
    this.video.currentTime = time; // before it has loaded, this is where it will start
  }

  /** Keep it playing, and give its time; Infinity at its end. */
  run(speed) {
    if (this.video.ended) return Infinity;
    this.video.playbackRate = speed;
    if (this.video.paused) this.video.play().catch(() => {}); // pausing before it has begun counts as a failure
    return this.video.currentTime;
  }

  pause() {
    this.video.pause();
  }

  /** An upright point, in fractions of the picture. */
  placed(point) {
    const { axes, in_fractions: inFractions } = this.#placement;
    const sides = inFractions ? [1, 1] : [this.video.videoWidth, this.video.videoHeight];
    return axes.map(({ sign, from_far_edge: far }, axis) => (sign * point[axis]) / sides[axis] + Number(far));
  }
}
