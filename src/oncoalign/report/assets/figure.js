// The map as plotly.js takes it: one trace for each kind, and rings around the open sample and its matches.

import { range } from "./arrays.js";
import { FAINT, INK, sampleColors } from "./colors.js";
import { mapNames } from "./map_names.js";
import { maps, rangesOf } from "./places.js";
import { isOwn, kinds, models, nearestTumors, ownSamples, tumors, valueAt } from "./samples.js";

const MODEL_SHAPES = [
  ["circle", "●"],
  ["diamond", "◆"],
  ["square", "■"],
  ["triangle-up", "▲"],
  ["cross", "✚"],
];
/** No group has this colour. It marks the open sample, and the user's samples where they have no value. */
const LOUD = "#e6007e";

/** The kinds in drawing order, each with its samples and its marker. */
export const layers = [tumors, models, ownSamples].flatMap((side) =>
  [...Map.groupBy(side, (sample) => valueAt(kinds, sample))].map(([name, samples], i) => {
    if (side === tumors)
      return { name, samples, sign: "•", symbol: "circle", size: tumors.length > 4000 ? 3.5 : 5, edge: 0 };
    if (side === ownSamples) return { name, samples, sign: "★", symbol: "star", size: 15, edge: 0.8 };
    const [symbol, sign] = MODEL_SHAPES[i % MODEL_SHAPES.length];
    return { name, samples, sign, symbol, size: models.length > 500 ? 6.5 : 8, edge: 0.8 };
  }),
);

export async function traces(view, type) {
  const { at, has } = maps[view.layout];
  const colors = sampleColors(view.color);
  const colorOf = (sample) => (isOwn(sample) && colors[sample] === FAINT ? LOUD : colors[sample]);
  const matches = (await nearestTumors(view.sample, view.similarity)).map((match) => match.index);
  const opened = view.sample === null ? [] : [view.sample];
  const chosen = new Set([...(view.selection?.samples ?? []), ...opened, ...matches]);

  function trace(samples, marker) {
    const [x, y] = [0, 1].map((axis) => samples.map((sample) => at(sample)[axis]));
    return { type, mode: "markers", x, y, customdata: samples, hoverinfo: "none", showlegend: false, marker };
  }

  function layer({ samples, symbol, size, edge }) {
    const [placed, own] = [samples.filter(has), isOwn(samples[0])];
    // The user's samples always stand out, and a kind with no value at all gives way to those that have one.
    const isBlank = samples.every((sample) => colors[sample] === FAINT);
    const opacity = own ? 1 : isBlank ? 0.25 : ownSamples.some(has) ? 0.4 : edge ? 0.95 : 0.7;
    const color = placed.map(colorOf);
    return {
      ...trace(placed, { symbol, size, opacity, color, line: { color: own ? "white" : INK, width: edge } }),
      selectedpoints: chosen.size ? range(placed.length).filter((i) => own || chosen.has(placed[i])) : null,
      selected: { marker: { opacity: 1 } },
      unselected: { marker: { opacity: 0.18 } },
    };
  }

  /** WebGL draws selected points above all others, so what must lie on top counts as selected too. */
  function over(samples, marker) {
    const selectedpoints = chosen.size ? range(samples.filter(has).length) : null;
    return { ...trace(samples.filter(has), { opacity: 1, ...marker }), hoverinfo: "skip", selectedpoints };
  }

  const ring = (size, color, width) => ({ size, color: "rgba(0,0,0,0)", line: { color, width } });
  const [ofTumors, ...others] = layers.map(layer);
  if (ownSamples.length) others.splice(-1, 0, over(ownSamples, { symbol: "star", size: 20, color: INK }));
  const { symbol, size } = layers.find(({ samples }) => samples.includes(view.sample)) ?? layers[0];
  return [
    ofTumors,
    over(matches, ring(8, INK, 0.7)),
    ...others,
    over(opened, { ...ring(26, LOUD, 3), color: "rgba(255,255,255,0.85)" }),
    over(opened, { symbol, size: Math.max(size, 12), color: colorOf(view.sample), line: { color: INK, width: 1.2 } }),
  ];
}

/** Lay out a map whose plotting area has this size in pixels. */
export function layout(view, size) {
  const [xaxis, yaxis] = rangesOf(view).map((ends) => ({ visible: false, range: [...ends] }));
  const font = { family: getComputedStyle(document.body).fontFamily, color: INK };
  return { xaxis, yaxis, font, annotations: mapNames(view, size) };
}
