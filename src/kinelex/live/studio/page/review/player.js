// Playing a recording on the stage: its skeleton, over its video when it has one.

import { $, paint, write } from "../dom.js";
import { IDLE, colourOf } from "../labels.js";
import { clock } from "../words.js";
import { clamp } from "./annotation.js";
import { Film } from "./film.js";
import { PoseCache } from "./pose-cache.js";

/** A figure for each body of a pose. Those of a group are ever paler, so that they can be told apart. */
function figuresOf(pose, { bodies, bones }, colour) {
  const joints = pose.length / bodies;
  return Array.from({ length: bodies }, (_, body) => ({
    pose: pose.slice(body * joints, (body + 1) * joints),
    bones,
    colour: body
      ? `color-mix(in srgb, ${colour}, ${colour === IDLE ? "black" : "white"} ${(100 * body) / bodies}%)`
      : colour,
  }));
}

export class Player {
  time = 0;
  playing = false;
  #view = new Kinelex.SkeletonView($("player"));
  #film = new Film($("video"), () => this.draw());
  #take = null;
  #annotation;
  #poses;
  #pose = null;
  #frame;

  /** `onMove` is called whenever the playhead moves. */
  constructor(onMove) {
    this.onMove = onMove;
    new ResizeObserver(() => this.draw()).observe($("player"));
  }

  /** Show another recording, or none for null. */
  load(take, annotation) {
    this.pause();
    this.#take = take;
    this.#annotation = annotation;
    this.#pose = null;
    this.#film.load(take);
    if (!take) return;
    this.#poses = new PoseCache(take, () => this.draw());
    this.#view.up = take.up;
    this.#view.reset();
    this.#view.include(take.corners);
  }

  seek(time) {
    this.#moveTo(time);
    this.#film.seek(this.time);
  }

  play() {
    if (this.playing) return;
    this.#setPlaying(true);
    let last = performance.now();
    const advance = (now) => {
      this.#advance(Math.max(now - last, 0) / 1000);
      last = now;
      this.#frame = requestAnimationFrame(advance);
    };
    this.#frame = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.#frame);
    this.#film.pause();
    this.#setPlaying(false);
  }

  draw() {
    if (!this.#take) return;
    const pose = this.#poses.at(this.#film.timeShown(this.time));
    if (pose !== undefined) this.#pose = pose;
    const label = this.#annotation.at(this.time)?.label;
    this.#drawBodies(label ? colourOf(label) : IDLE);
    write($("playing-label"), label ?? "");
    paint($("playing-label"), colourOf(label));
    write($("clock"), `${clock(this.time, 1)} / ${clock(this.#take.end, 1)}`);
    $("unplayable").hidden = !this.#film.unplayable;
  }

  #drawBodies(colour) {
    const film = this.#film;
    const pose = film.shown ? this.#pose?.map((point) => point && film.inPicture(this.#view.upright(point))) : this.#pose;
    const figures = pose ? figuresOf(pose, this.#take, colour) : [];
    film.video.hidden = !film.shown;
    if (film.shown) this.#view.drawOver(film.video, figures);
    else this.#view.draw(figures);
  }

  /** A video keeps the time, so that the skeleton stays on its picture. */
  #advance(seconds) {
    const speed = Number($("speed").value);
    const time = this.#film.shown ? this.#film.run(speed) : this.time + seconds * speed;
    if (time < this.#take.end) this.#moveTo(time);
    else this.seek(this.#take.start);
  }

  #moveTo(time) {
    this.time = clamp(time, this.#take.start, this.#take.end);
    this.draw();
    this.onMove();
  }

  #setPlaying(playing) {
    this.playing = playing;
    write($("play"), playing ? "Pause" : "Play");
  }
}
