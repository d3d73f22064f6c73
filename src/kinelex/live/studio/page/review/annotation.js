// The labelled events of one recording, and the edits that can be made to them. It knows nothing of the page.

const SHORTEST = 0.1; // seconds
const NEW_LENGTH = 1;
const TOUCHING = 0.002; // seconds by which rounding may make neighbours overlap
const MOST_LANES = 3;

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export class Annotation {
  #history;

  /** `events` are { label, start, end, score? }, in a recording from `start` to `end` seconds. */
  constructor(events, { start, end }) {
    Object.assign(this, { events, start, end, selected: events[0] });
    this.#history = [structuredClone(events)];
  }

  get edited() {
    return this.#history.length > 1;
  }

  /** Make the edits so far one step for `undo`, and say whether they changed anything. */
  commit() {
    this.events.sort((a, b) => a.start - b.start);
    if (JSON.stringify(this.events) === JSON.stringify(this.#history.at(-1))) return false;
    this.#history.push(structuredClone(this.events));
    return true;
  }

  undo() {
    const place = this.events.indexOf(this.selected);
    this.#history.pop();
    this.events = structuredClone(this.#history.at(-1));
    this.selected = this.events[clamp(place, 0, this.events.length - 1)];
  }

  /** The event at a time. Of several, the one that began last. */
  at(time) {
    return this.events.findLast(({ start, end }) => start <= time && time < end);
  }

  /** Move one edge, or both, as far as the recording allows, and the neighbours that the event does not overlap yet. */
  move(event, edge, seconds) {
    const ends = this.events.filter(({ end }) => end <= event.start + TOUCHING).map(({ end }) => end);
    const starts = this.events.filter(({ start }) => start >= event.end - TOUCHING).map(({ start }) => start);
    const earliest = edge === "end" ? event.start + SHORTEST - event.end : Math.max(this.start, ...ends) - event.start;
    const latest = edge === "start" ? event.end - SHORTEST - event.start : Math.min(this.end, ...starts) - event.end;
    const step = clamp(seconds, Math.min(earliest, 0), Math.max(latest, 0)); // never against the way that was asked
    for (const side of edge ? [edge] : ["start", "end"]) event[side] += step;
  }

  /** The event of another action that an edge touches, if any. */
  neighbourAt(event, edge) {
    const opposite = edge === "start" ? "end" : "start";
    return this.events.find(
      (other) => other.label !== event.label && Math.abs(other[opposite] - event[edge]) <= TOUCHING,
    );
  }

  /** Move an edge together with that of its neighbour, so that no gap opens. Say whether there is one. */
  moveBorder(event, edge, seconds) {
    const neighbour = this.neighbourAt(event, edge);
    if (!neighbour) return false;
    const [earlier, later] = edge === "end" ? [event, neighbour] : [neighbour, event];
    const border = event[edge];
    const step = clamp(
      seconds,
      Math.min(earlier.start + SHORTEST - border, 0),
      Math.max(later.end - SHORTEST - border, 0),
    );
    earlier.end = later.start = border + step;
    return true;
  }

  /** Start an event at a time. Inside another, this splits that one in two. */
  add(time, label) {
    const around = this.at(time);
    const next = this.events.find(({ start }) => start > time)?.start ?? this.end;
    const added = around ? { ...around, start: time } : { label, start: time, end: Math.min(time + NEW_LENGTH, next) };
    if (added.end - time < SHORTEST || (around && time - around.start < SHORTEST)) return;
    if (around) around.end = time;
    this.events.push(added);
    this.selected = added;
  }

  remove(event) {
    const place = this.events.indexOf(event);
    this.events.splice(place, 1);
    this.selected = this.events[place] ?? this.events.at(-1);
  }

  /** The event after the selected one, or before it for a step of -1: in time, or from the least certain up. */
  following(step, byScore) {
    const order = byScore ? this.byScore() : this.events;
    return order.at((order.indexOf(this.selected) + step) % order.length);
  }

  byScore() {
    return this.events.toSorted((a, b) => (a.score ?? 1) - (b.score ?? 1));
  }

  /** The [start, end] of the time before the first label and after the last; if `partial`, between them too. */
  unlabelled(background, partial) {
    const spans = [...background, ...this.events.map(({ start, end }) => [start, end])].sort(([a], [b]) => a - b);
    const gaps = [];
    let reached = this.start;
    for (const [index, [start, end]] of spans.entries()) {
      if (start > reached && (partial || index === 0)) gaps.push([reached, start]);
      reached = Math.max(reached, end);
    }
    return reached < this.end ? [...gaps, [reached, this.end]] : gaps;
  }

  /** A row for each event, counted from 0, so that one that overlaps another does not hide it. */
  lanes() {
    const ends = [];
    const lanes = new Map();
    for (const event of this.events) {
      const free = ends.findIndex((end) => end <= event.start + TOUCHING);
      const lane = free < 0 ? Math.min(ends.length, MOST_LANES - 1) : free;
      ends[lane] = event.end;
      lanes.set(event, lane);
    }
    return { lanes, count: ends.length };
  }
}
