// Where samples lie on a map, and on the screen.

import { content, range, unpack } from "./arrays.js";

/** Each map's `at(sample)`, which is `[x, y]`, and the ranges that show it `whole`. */
export const maps = await Promise.all(
  content.samples.maps.map(async ({ title, places }) => {
    const values = await unpack(places);
    const whole = range(2).map((axis) => {
      const sorted = values.filter((value, i) => i % 2 === axis && !Number.isNaN(value)).sort();
      const margin = 0.06 * (sorted.at(-1) - sorted[0]) || 1;
      return [sorted[0] - margin, sorted.at(-1) + margin];
    });
    const at = (sample) => [values[2 * sample], values[2 * sample + 1]];
    return { title, whole, at, has: (sample) => !Number.isNaN(values[2 * sample]) };
  }),
);

export const rangesOf = ({ zoom, layout }) => zoom ?? maps[layout].whole;
export const writeZoom = (ranges) =>
  ranges
    .flat()
    .map((value) => Number(value.toPrecision(6)))
    .join("_");

/** Make a function that gives a sample's pixel, from the top left of a picture of this size. */
export function pixelsOf(view, [width, height]) {
  const [[left, right], [bottom, top]] = rangesOf(view);
  return (sample) => {
    const [x, y] = maps[view.layout].at(sample);
    return [(width * (x - left)) / (right - left), (height * (top - y)) / (top - bottom)];
  };
}

/** Write the zoom that has `centre` in its middle, and is `factor` times as wide as the view's. */
export function zoomed(view, factor, centre = rangesOf(view).map(([low, high]) => (low + high) / 2)) {
  return writeZoom(
    rangesOf(view).map(([low, high], axis) => [-1, 1].map((side) => centre[axis] + (side * factor * (high - low)) / 2)),
  );
}

/** Give the change of address that brings a sample into view, if it is out of it. */
export function showing(view, sample) {
  const isOutside = pixelsOf(view, [1, 1])(sample).some((share) => share < 0.04 || share > 0.96);
  return isOutside ? { zoom: zoomed(view, 1, maps[view.layout].at(sample)) } : {};
}
