// Colour the samples by an annotation, and draw the legend.

import { range, remembered } from "./arrays.js";
import { button, byId, element, oneTabStop, refill } from "./dom.js";
import { membersOf, textOf } from "./samples.js";
import { addToSelection, clearChoice, selectGroup } from "./state.js";

export const INK = "#22272e";
/** For samples with no value, and for the small groups that are left when the colours run out. */
export const [FAINT, OTHER] = ["#d5d9de", "#98a0aa"];
export const RAMP = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];

function rampColor(share) {
  const place = share * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  const channel = (stop, at) => parseInt(RAMP[stop].slice(at, at + 2), 16);
  const mixed = (at) =>
    Math.round(channel(below, at) + (place - below) * (channel(below + 1, at) - channel(below, at)));
  return `rgb(${[1, 3, 5].map(mixed)})`;
}

/** Find the samples with the lowest and the highest value. */
export const extremes = remembered(({ values }) => {
  const known = range(values.length).filter((i) => !Number.isNaN(values[i]));
  known.sort((a, b) => values[a] - values[b]);
  return [known[0], known.at(-1)];
});

export const sampleColors = remembered((column) => {
  const [low, high] = column.levels ? [] : extremes(column).map((sample) => column.values[sample]);
  const color = (value) =>
    column.levels ? (column.colors[value] ?? OTHER) : rampColor((value - low) / (high - low || 1));
  return Array.from(column.values, (value) => (Number.isNaN(value) ? FAINT : color(value)));
});

/** List what each colour stands for: `{ name, color, level }`, with no level for the two greys. */
export function colorKey(column) {
  const all = (column.levels ?? []).map((name, level) => ({ name, level, color: column.colors[level] }));
  const others = all.filter(({ color }) => !color).length;
  return [
    ...all.filter(({ color }) => color),
    ...(others ? [{ name: `${others} smaller groups`, color: OTHER }] : []),
    ...(column.values.some(Number.isNaN) ? [{ name: "no value", color: FAINT }] : []),
  ];
}

const swatch = (color, className = "swatch") => element("span", { className, style: `background: ${color}` });

export function drawLegend({ color: column, selection }) {
  function entry({ name, color, level }) {
    if (level === undefined) return element("span", {}, swatch(color), name);
    const chosen = selection?.column === column && selection.level === level;
    const onclick = ({ shiftKey }) => {
      if (shiftKey) addToSelection(membersOf(column, level));
      else if (chosen) clearChoice();
      else selectGroup(column, level);
    };
    return button([swatch(color), name], onclick, { id: `level-${level}`, ariaPressed: chosen });
  }

  const [low, high] = column.levels ? [] : extremes(column).map((sample) => textOf(column, sample));
  const scale = !column.levels && element("span", {}, low, swatch(`linear-gradient(to right, ${RAMP})`, "ramp"), high);
  refill(byId("legend"), [scale, ...colorKey(column).map(entry)]);
  oneTabStop(byId("legend"));
}
