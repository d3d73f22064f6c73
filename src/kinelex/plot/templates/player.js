// Moving skeletons (see scene.py), which a Scrubber's cursor follows.
"use strict";

class Player extends Scrubber {
  static UNSEEN = -32768;
  static JUST_BEGUN = 0.5; // seconds into an event in which Previous, while playing, goes to the one before

  widest = 30;
  playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  visible = false;
  lastFrame = null; // of the screen, in milliseconds

  constructor(element, scene) {
    super(element, scene);
    const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
    this.bodies = scene.bodies.map((body) => ({
      ...body,
      times: unpack(body.times, Float32Array),
      poses: unpack(body.poses, Int16Array),
    }));
    const stage = this.part("stage");
    this.isFlat = !(scene.extent[2] > 0);
    this.view = new Kinelex.SkeletonView(stage);
    this.view.include([scene.extent.map((size) => -size / 2), scene.extent.map((size) => size / 2)]);
    this.backdrop = scene.backdrop && new Backdrop(element, scene.backdrop, () => this.draw());
    onDrag(stage, (event) => this.turn(event.movementX / 100));
    stage.ondblclick = () => this.toggle();
    this.part("toggle").onclick = () => this.toggle();
    new IntersectionObserver((changes) => {
      this.visible = changes.at(-1).isIntersecting;
      this.backdrop?.follow(this.time, this.rate);
    }).observe(element);
    requestAnimationFrame((now) => this.advance(now));
  }

  /** The body's pose at a time from the scene's start, or null while it is away. */
  static poseAt({ times, poses, period }, time) {
    let frame = 0;
    let after = times.length;
    while (after - frame > 1) {
      const middle = (frame + after) >> 1;
      if (times[middle] <= time + 1e-3) frame = middle;
      else after = middle;
    }
    if (time < times[0] - period || time > times[frame] + Math.max(0.5, 2 * period)) return null;
    const size = poses.length / times.length;
    return Array.from({ length: size / 3 }, (_, joint) => {
      const at = frame * size + 3 * joint;
      return poses[at] === Player.UNSEEN ? null : [...poses.subarray(at, at + 3)];
    });
  }

  /** Units of the clock that pass in a second; 0 while it stands still. */
  get rate() {
    const held = this.grip || this.slider.matches(":active");
    return this.playing && this.visible && !held ? this.pace * (this.part("speed")?.value ?? 1) : 0;
  }

  get keys() {
    return { ...super.keys, " ": () => this.toggle(), t: ({ shiftKey }) => this.turn(shiftKey ? -0.25 : 0.25) };
  }

  get smallStep() {
    return this.bodies[0]?.period ?? super.smallStep;
  }

  get previousStop() {
    return this.stopBefore(this.time - Player.JUST_BEGUN * this.rate);
  }

  chipDetails({ score }) {
    return score === undefined ? "" : `, score ${score.toFixed(2)}`;
  }

  toggle() {
    this.playing = !this.playing;
    this.draw();
  }

  turn(angle) {
    if (!this.isFlat && !this.backdrop?.shown) this.view.yaw += angle;
    this.draw();
  }

  seek(time) {
    if (time !== undefined && this.backdrop?.leads) this.backdrop.jump(clamp(time, this.start, this.end));
    super.seek(time);
  }

  advance(now) {
    const { backdrop } = this;
    if (this.rate && !(backdrop?.shown && backdrop.video.seeking)) {
      const elapsed = Math.min(now - (this.lastFrame ?? now), 200) / 1000;
      this.time = backdrop?.leads ? backdrop.video.currentTime : this.time + elapsed * this.rate;
      if (this.time >= this.end || (backdrop?.shown && backdrop.video.ended)) this.seek(this.start);
      else this.draw();
    }
    this.lastFrame = now;
    requestAnimationFrame((next) => this.advance(next));
  }

  draw() {
    const { backdrop, view } = this;
    const time = (backdrop?.timeShown(this.time) ?? this.time) - this.start;
    const figures = this.bodies.map((body, index) => ({
      pose: Player.poseAt(body, time),
      bones: body.bones,
      caption: body.name,
      colour: (this.bodies.length === 1 && this.element.dataset.colour) || Kinelex.colour(index),
    }));
    const present = figures.filter(({ pose }) => pose);
    backdrop?.follow(this.time, this.rate);
    if (backdrop?.shown) view.drawOver(backdrop.video, present.map((figure) => backdrop.placed(figure)));
    else view.draw(present);
    const action = this.playing ? "Pause" : "Play";
    // A press on a text that is replaced before the release makes no click.
    if (this.part("toggle").textContent !== action) this.part("toggle").textContent = action;
    super.draw();
  }
}
