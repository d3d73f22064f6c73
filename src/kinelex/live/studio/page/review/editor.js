// Editing the open recording: what the track's gestures and the tools beneath it do.

import { $, write } from "../dom.js";
import { isBackground } from "../labels.js";
import { Player } from "./player.js";
import { focusSegment } from "./segments.js";
import { Track } from "./track.js";

export class Editor {
  player = new Player(() => this.track.follow());
  track = new Track(this);
  annotation = null;
  #locked = false;
  #byScore = false;

  /** `onChange` is called after each edit. */
  constructor(onChange) {
    this.onChange = onChange;
    $("play").onclick = () => (this.player.playing ? this.player.pause() : this.player.play());
    $("previous").onclick = () => this.#step(-1);
    $("following").onclick = () => this.#step(1);
    $("add-segment").onclick = () => this.add(this.player.time);
    $("delete-segment").onclick = () => this.remove();
    $("undo").onclick = () => this.#undo();
    $("segment-label").onchange = ({ target }) => this.#relabel(target.value.trim());
    $("segment-label").addEventListener("keydown", ({ key }) => key === "Enter" && this.#focusSelected());
  }

  /** Show a recording, or none for null. One that is `locked` can be played but not changed. */
  load(take, annotation, locked) {
    this.annotation = annotation;
    this.#locked = locked;
    this.#byScore = take?.proposed;
    $("tools").hidden = locked;
    $("segments").classList.toggle("locked", locked);
    $("segments").classList.toggle("proposed", Boolean(take?.proposed));
    $("following").title = take?.proposed ? "The next least certain" : "The next one";
    this.track.load(take, annotation);
    this.player.load(take, annotation);
    if (take) this.#draw();
  }

  select(event, { seek = true } = {}) {
    if (event === this.annotation.selected) return;
    this.annotation.selected = event;
    if (seek) this.player.seek(event.start);
    this.#draw();
  }

  /** The playhead goes with the edge, so the stage shows the pose at which the event now starts or ends. */
  move(event, edge, seconds, { alone = false } = {}) {
    if (this.#locked) return;
    if (alone || !edge || !this.annotation.moveBorder(event, edge, seconds)) this.annotation.move(event, edge, seconds);
    const time = event[edge ?? "start"];
    const { from, to } = this.track.viewport;
    this.player.pause();
    if (from <= time && time <= to) this.player.seek(time);
    this.#draw();
  }

  add(time) {
    if (this.#locked) return;
    this.annotation.add(time, this.annotation.selected?.label ?? ($("label").value.trim() || "action"));
    this.commit();
    this.#focusSelected();
  }

  remove() {
    if (this.#locked) return;
    this.annotation.remove(this.annotation.selected);
    this.commit();
    this.#focusSelected();
  }

  /** End an edit. */
  commit() {
    const changed = this.annotation.commit();
    this.#draw();
    if (changed) this.onChange();
  }

  #relabel(label) {
    if (isBackground(label)) return this.remove();
    if (label && label !== this.annotation.selected.label) {
      this.annotation.selected.label = label;
      delete this.annotation.selected.score;
    }
    this.commit();
  }

  #undo() {
    this.annotation.undo();
    this.#draw();
    this.onChange();
  }

  #step(step) {
    const event = this.annotation.following(step, this.#byScore);
    this.select(event);
    this.player.seek(event.start);
    this.#focusSelected();
  }

  #focusSelected() {
    $("segment-label").blur();
    focusSegment(this.annotation.selected);
  }

  #draw() {
    const { selected, edited, events } = this.annotation;
    $("segment-label").value = selected?.label ?? "";
    $("segment-label").disabled = $("delete-segment").disabled = !selected;
    $("previous").disabled = $("following").disabled = !selected;
    $("undo").disabled = !edited;
    write($("position"), selected ? `${events.indexOf(selected) + 1} of ${events.length}` : "");
    this.track.draw();
    this.player.draw();
  }
}
