// Brings to life the elements of a page that carry data: replays, timelines, matrices and the keys to colours.
"use strict";

function newPlayer(element) {
  const player = new Player(element, JSON.parse(element.dataset.scene));
  player.listen(element.matches(".player") ? document.documentElement : element);
  return player;
}

/** It opens at its first error. */
function newTimeline(element) {
  const timeline = new Scrubber(element, JSON.parse(element.dataset.timeline), (event) => event.marked);
  timeline.listen(element);
  timeline.time = timeline.stops[0] ?? timeline.start;
  return timeline;
}

/** Spell out the cell that is pointed at or tapped, with the whole names of its row and column. */
function explainCells(matrix) {
  const columns = matrix.querySelectorAll("thead th");
  matrix.addEventListener("pointerover", ({ target: cell }) => {
    if (!cell.dataset.column) return;
    const row = cell.parentElement.cells[0];
    const column = columns[cell.dataset.column];
    const values = {
      true: `“${Kinelex.isolated(row.title)}”`,
      answer: `“${Kinelex.isolated(column.title)}”`,
      number: cell.textContent,
      share: `${Math.round(100 * cell.style.getPropertyValue("--share"))}%`,
    };
    cell.title = matrix.dataset.reading.replace(/{(\w+)}/g, (_, name) => values[name]);
    matrix.querySelector(".reading").textContent = cell.title;
    for (const old of matrix.querySelectorAll(".pointed")) old.classList.remove("pointed");
    for (const each of [cell, row, column]) each.classList.add("pointed");
  });
}

{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const scrubbers = [...all("[data-scene]").map(newPlayer), ...all("[data-timeline]").map(newTimeline)];
  const layout = () => scrubbers.forEach((each) => each.layout());
  layout();
  // The body's size tells of a scrollbar that comes or goes, as the window's does not.
  new ResizeObserver(() => requestAnimationFrame(layout)).observe(document.body);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", layout);
  all(".matrix").forEach(explainCells);
  for (const key of all(".key")) key.style.setProperty("--key", colourOf(JSON.parse(key.dataset.label)));
}
