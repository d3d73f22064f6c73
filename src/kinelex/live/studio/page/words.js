// Numbers as the page writes them.

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

/** Seconds as m:ss or h:mm:ss. */
export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** Labels as "wave × 5, bow". */
export function tally(labels) {
  const groups = [...Map.groupBy(labels, (label) => label)];
  return groups.map(([label, { length }]) => (length > 1 ? `${label} × ${length}` : label)).join(", ");
}
