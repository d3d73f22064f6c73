// The video of the recording under review.

export class Film extends Footage {
  load(take) {
    this.placement = take?.video;
    this.pictureTime = 0;
    if (take?.video) this.video.src = `video?${new URLSearchParams({ file: take.file })}`;
    else this.video.removeAttribute("src");
    this.video.load();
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
}
