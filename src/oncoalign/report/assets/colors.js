// Colour the samples by an annotation, and draw the legend.

import { content, range, remembered } from "./arrays.js";
import { button, byId, element, refill } from "./dom.js";
import { labels, textOf } from "./samples.js";
import { clearChoice, selectGroup } from "./state.js";

export const FAINT = "#d5d9de";
const RAMP = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];

/** Give a call the colour of the label that it names. */
function levelColor(column, level) {
  const ofLabel = column.name === content.roles.call ? labels.levels.indexOf(column.levels[level]) : -1;
  return content.palette[(ofLabel < 0 ? level : ofLabel) % content.palette.length];
}

function rampColor(share) {
  const place = share * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  const channel = (stop, at) => parseInt(RAMP[stop].slice(at, at + 2), 16);
  const mixed = (at) => Math.round(channel(below, at) + (place - below) * (channel(below + 1, at) - channel(below, at)));
  return `rgb(${[1, 3, 5].map(mixed)})`;
}

/** Find the samples with the lowest and the highest value. */
function extremes({ values }) {
  const known = range(values.length).filter((i) => !Number.isNaN(values[i]));
  known.sort((a, b) => values[a] - values[b]);
  return [known[0], known.at(-1)];
}

export const sampleColors = remembered((column) => {
  const [low, high] = column.levels ? [] : extremes(column).map((sample) => column.values[sample]);
  const color = (value) => (column.levels ? levelColor(column, value) : rampColor((value - low) / (high - low || 1)));
  return Array.from(column.values, (value) => (Number.isNaN(value) ? FAINT : color(value)));
});

const swatch = (color, className = "swatch") => element("span", { className, style: `background: ${color}` });

function legendEntries(column, selection) {
  if (!column.levels) {
    const [low, high] = extremes(column).map((sample) => textOf(column, sample));
    return [element("span", {}, low, swatch(`linear-gradient(to right, ${RAMP})`, "ramp"), high)];
  }
  return column.levels.map((name, level) => {
    const chosen = selection?.column === column && selection.title === name;
    const onclick = () => (chosen ? clearChoice() : selectGroup(column, level));
    return button([swatch(levelColor(column, level)), name], onclick, { id: `level-${level}`, ariaPressed: chosen });
  });
}

export function drawLegend({ color, selection }) {
  const unknown = color.values.some(Number.isNaN) ? [element("span", {}, swatch(FAINT), "no value")] : [];
  refill(byId("legend"), [...legendEntries(color, selection), ...unknown]);
}
