"use strict";

/** The video behind a scene (see backdrop.py), and the box that turns it off. `redraw` is told of each change. */
class Backdrop extends Footage {
  constructor(element, placement, redraw) {
    super(element.querySelector("video"), redraw);
    this.placement = placement;
    this.box = element.querySelector(".with-video");
    this.box.onchange = redraw;
    const check = () => {
      element.querySelector(".unplayable").hidden = !this.unplayable;
      this.box.parentElement.hidden = this.unplayable;
    };
    for (const name of ["error", "loadeddata"]) this.video.addEventListener(name, check);
    check();
  }

  get shown() {
    return this.box.checked && super.shown;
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
    return { ...person, pose: person.pose.map((point) => point && this.inPicture(point)) };
  }
}
