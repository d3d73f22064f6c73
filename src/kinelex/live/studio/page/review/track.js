// The track under the stage: scrubbing, zooming, and following the playhead.

import { $ } from "../dom.js";
import { drawOverview, drawTrack } from "./charts.js";
import { showSegments } from "./segments.js";
import { Viewport } from "./viewport.js";

const MOST_SEGMENTS = 150; // in view; more would be too narrow to grip, and are only painted
const ZOOM_STEP = 2;
const WHEEL_ZOOM = 0.004; // per pixel

const shareAt = (node, x) => (x - node.getBoundingClientRect().left) / node.clientWidth;

export class Track {
  viewport = null;
  #take = null;
  #annotation;

  /** `editor` has the `player`, and the `select`, `edit` and `add` that gestures on the track lead to. */
  constructor(editor) {
    this.editor = editor;
    onDrag($("motion"), (x) => {
      editor.player.pause();
      editor.player.seek(this.timeAt(x));
    });
    onDrag($("overview"), (x) => this.#centre(shareAt($("overview"), x)));
    $("track").ondblclick = ({ clientX }) => editor.add(this.timeAt(clientX));
    $("track").addEventListener("wheel", (wheel) => this.#roll(wheel), { passive: false });
    $("zoom-in").onclick = () => this.#zoom(ZOOM_STEP, editor.player.time);
    $("zoom-out").onclick = () => this.#zoom(1 / ZOOM_STEP, editor.player.time);
    new ResizeObserver(() => this.draw()).observe($("track"));
  }

  /** Show another recording, or none for null. The same one keeps its zoom. */
  load(take, annotation) {
    if (take && (take.file !== this.#take?.file || take.end !== this.#take.end)) this.viewport = new Viewport(take);
    this.#take = take;
    this.#annotation = annotation;
  }

  timeAt(x) {
    return this.viewport.timeAt(shareAt($("track"), x));
  }

  draw() {
    if (!this.#take) return;
    const { viewport } = this;
    const { events, selected } = this.#annotation;
    const inView = events.filter(({ start, end }) => end > viewport.from && start < viewport.to);
    const unlabelled = this.#annotation.unlabelled(this.#take.background, this.#take.partial);
    const crowded = inView.length > MOST_SEGMENTS;
    $("overview").hidden = $("zoom-out").disabled = viewport.whole;
    drawTrack($("motion"), this.#take, viewport, { events: crowded ? inView : [], unlabelled });
    drawOverview($("overview"), events, viewport);
    showSegments(crowded ? inView.filter((event) => event === selected) : inView, this.#annotation, this);
    this.#placePlayhead();
  }

  /** Keep the playhead in view. */
  follow() {
    if (this.viewport.reveal(this.editor.player.time)) this.draw();
    else this.#placePlayhead();
  }

  #placePlayhead() {
    $("playhead").style.left = `${100 * this.viewport.share(this.editor.player.time)}%`;
  }

  #centre(share) {
    const { start, end, length } = this.viewport;
    const time = start + share * (end - start);
    this.viewport.startAt(time - length / 2);
    this.editor.player.seek(time);
    this.draw();
  }

  #zoom(factor, time) {
    this.viewport.zoom(factor, time);
    this.draw();
  }

  #roll(wheel) {
    wheel.preventDefault();
    const sideways = wheel.shiftKey ? wheel.deltaX || wheel.deltaY : wheel.deltaX;
    if (!wheel.shiftKey && Math.abs(wheel.deltaY) > Math.abs(sideways)) {
      return this.#zoom(Math.exp(-wheel.deltaY * WHEEL_ZOOM), this.timeAt(wheel.clientX));
    }
    this.editor.player.pause(); // or the view would jump back to the playhead
    this.viewport.startAt(this.viewport.timeAt(sideways / $("track").clientWidth));
    this.draw();
  }
}

function onDrag(node, moveTo) {
  node.onpointerdown = ({ pointerId, clientX }) => {
    node.setPointerCapture(pointerId);
    moveTo(clientX);
  };
  node.onpointermove = ({ pointerId, clientX }) => node.hasPointerCapture(pointerId) && moveTo(clientX);
}
