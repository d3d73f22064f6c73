// A cursor on a timeline, with all that moves it. Every part of its element is optional (see controls.html).
"use strict";

const LABELS = new Map(JSON.parse(document.body.dataset.labels).map((label, index) => [label, index]));
const colourOf = (label) => Kinelex.colour(LABELS.get(label) ?? 0);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** Call `move` with each pointer event from a press on the element to its release, and then `release`. */
function onDrag(element, move, release = () => {}) {
  element.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    move(event);
  });
  element.addEventListener("pointermove", (event) => element.hasPointerCapture(event.pointerId) && move(event));
  element.addEventListener("lostpointercapture", release);
}

class Scrubber {
  static NAME_ROOM = 72; // pixels that the median event gets on the strip
  static NARROWEST = 3; // seconds on the strip, however brief its events are
  static NEAR = 2e-3; // times are rounded to a thousandth

  /** Seconds on the strip, at most. */
  widest = Infinity;
  /** While the strip is dragged: the x at which that began, and the time there. */
  grip = null;

  /** `pace` is how many units of the clock make a second. Next and Previous stop at the events that `isStop` picks. */
  constructor(element, { start, end, tracks, hatched = [], unit = "s", pace = 1 }, isStop = () => true) {
    Object.assign(this, { element, start, end, tracks, unit, pace, time: start });
    const events = tracks.flatMap((track) => track.events).filter((event) => event.end > start && event.start < end);
    const ascending = (values) => values.sort((one, other) => one - other);
    this.stops = ascending(events.filter(isStop).map((event) => Math.max(start, event.start)));
    this.usualLength = ascending(events.map((event) => event.end - event.start))[events.length >> 1] ?? Infinity;
    this.slider = this.part("slider");
    if (this.part("strip")) this.addStrip({ start, end, unit, hatched, colourOf });
    if (this.part("overview")) {
      const row = clamp(Math.floor(24 / tracks.length), 3, 20);
      this.overview = new Kinelex.Timeline(this.part("overview"), { start, end, unit, hatched, colourOf, row });
    }
    this.slider.oninput = () => this.seek(start + this.slider.value * (end - start));
    this.part("previous")?.addEventListener("click", () => this.seek(this.previousStop));
    this.part("next")?.addEventListener("click", () => this.seek(this.nextStop));
  }

  part(name) {
    return this.element.querySelector(`.${name}`);
  }

  addStrip(options) {
    const canvas = this.part("strip");
    const strip = new Kinelex.Timeline(canvas, options);
    this.strip = strip;
    // The scale is that of the press, so a drag beyond either end goes on at the same rate.
    const drag = ({ clientX, offsetX }) => {
      this.grip ??= { x: clientX, time: clamp(strip.timeAt(offsetX), strip.start, strip.end) };
      this.seek(this.grip.time + strip.timeAt(clientX - this.grip.x) - strip.timeAt(0));
    };
    onDrag(canvas, drag, () => (this.grip = null));
    canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
      const event = offsetX >= strip.gutter && strip.eventAt(offsetX, offsetY);
      canvas.title = event ? Kinelex.isolated(event.label) + this.details(event) : "";
    });
  }

  details({ start, end, score }) {
    const digits = this.unit === "s" ? 1 : 0;
    const span = `, ${start.toFixed(digits)} to ${end.toFixed(digits)} ${this.unit}`;
    return score === undefined ? span : `${span}, score ${score.toFixed(2)}`;
  }

  /** What a chip says after its event's label. */
  chipDetails(event) {
    return this.details(event);
  }

  get nextStop() {
    return this.stops.find((stop) => stop > this.time + Scrubber.NEAR);
  }

  get previousStop() {
    return this.stopBefore(this.time);
  }

  stopBefore(time) {
    return this.stops.findLast((stop) => stop < time - Scrubber.NEAR);
  }

  /** What each key does. */
  get keys() {
    const step = (way) => (event) => this.seek(this.time + way * (event.shiftKey ? this.smallStep : this.pace));
    return {
      arrowleft: step(-1),
      arrowright: step(1),
      home: () => this.seek(this.start),
      end: () => this.seek(this.end),
      n: () => this.seek(this.nextStop),
      p: () => this.seek(this.previousStop),
    };
  }

  get smallStep() {
    return this.pace / 10;
  }

  /** Follow the keys that are pressed within `target`, but for those that the browser or a control needs. */
  listen(target) {
    target.addEventListener("keydown", (event) => {
      const action = this.keys[event.key.toLowerCase()];
      const taken = event.target.matches(event.key === " " ? "select, button, [type=checkbox]" : "select");
      if (!action || taken || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      action(event);
    });
  }

  /** Go to a time, if there is one. */
  seek(time) {
    if (time === undefined) return;
    this.time = clamp(time, this.start, this.end);
    this.draw();
  }

  /** Fit the strip to its width. If it then shows only a part, the overview has the whole. */
  layout() {
    const { strip } = this;
    if (strip) {
      const width = strip.canvas.clientWidth;
      const longest = Math.max(0, ...this.tracks.map(({ name }) => 12 + 7 * name.length));
      strip.gutter = Math.min(longest, 0.32 * width, 200);
      const legible = ((width - strip.gutter) * this.usualLength) / Scrubber.NAME_ROOM;
      const wanted = clamp(legible, Scrubber.NARROWEST * this.pace, this.widest * this.pace);
      const whole = this.end - this.start;
      this.span = 1.25 * wanted < whole ? wanted : whole;
      this.showFrom(strip.start);
      this.element.classList.toggle("zoomed", this.span < whole);
      this.overview?.draw(this.tracks.length ? this.tracks : [{ events: [] }]);
    }
    this.draw();
  }

  showFrom(time) {
    this.strip.start = clamp(time, this.start, this.end - this.span);
    this.strip.end = this.strip.start + this.span;
  }

  draw() {
    const { time, start, end, unit } = this;
    if (this.strip) this.drawStrip();
    const reading = `${time.toFixed(unit === "s" ? 2 : 0)} ${unit}`;
    Object.assign(this.slider, { value: (time - start) / (end - start), ariaValueText: reading });
    if (this.part("clock")) this.part("clock").textContent = reading;
    // Not `disabled`, which would take the focus, and so the keys, away.
    this.part("previous")?.setAttribute("aria-disabled", this.previousStop === undefined);
    this.part("next")?.setAttribute("aria-disabled", this.nextStop === undefined);
    this.element.querySelectorAll(".now").forEach((chip, row) => this.drawChip(chip, this.tracks[row]));
  }

  drawStrip() {
    const { strip, time, span } = this;
    if (time < strip.start || time > strip.end) {
      this.showFrom(this.grip ? clamp(strip.start, time - span, time) : time - span / 5);
    }
    strip.draw(this.tracks, time);
    const share = (length) => `${(100 * length) / (this.end - this.start)}%`;
    Object.assign(this.part("in-view").style, { left: share(strip.start - this.start), width: share(span) });
  }

  drawChip(chip, { name, events }) {
    const event = events.findLast(({ start, end }) => start <= this.time + 1e-6 && this.time < end);
    chip.hidden = !event;
    if (!event) return chip.replaceChildren();
    const label = Object.assign(document.createElement("bdi"), { textContent: event.label });
    chip.replaceChildren(`${name}: `, label, this.chipDetails(event));
    chip.style.background = colourOf(event.label);
  }
}
