// Save the map as a picture that explains itself: with a title, a legend or colour scale, and a key to the markers.

import { colorKey, extremes, INK, OTHER, RAMP } from "./colors.js";
import { fileName } from "./dom.js";
import { layers, layout, traces } from "./figure.js";
import { literal } from "./map_names.js";
import { maps } from "./places.js";
import { isTumor, kinds, selectionTitle, shownName } from "./samples.js";

const [SIDE, LEGEND_LINE, LETTER_WIDTH] = [800, 20, 7];

/** A trace with no points, which only stands in the legend. */
const entry = (name, marker, more) => ({
  type: "scatter",
  mode: "markers",
  x: [null],
  y: [null],
  name: literal(name),
  marker,
  ...more,
});

function keys({ color: column, layout: number, sample }) {
  const under = (legendgroup, text) => ({ legendgroup, legendgrouptitle: { text: literal(text) } });
  const markers = layers
    .filter(({ samples }) => samples.some(maps[number].has))
    .map(({ name, symbol, size, edge }) => [name, { symbol, size, color: OTHER, line: { color: INK, width: edge } }]);
  if (sample !== null && !isTumor[sample]) {
    markers.push([`tumors nearest to ${shownName(sample)}`, { symbol: "circle-open", size: 8, color: INK }]);
  }
  return [
    ...markers.map(([name, marker]) => entry(name, marker, under("markers", kinds.name))),
    ...colorKey(column).map(({ name, color }) => entry(name, { color, size: 10 }, under("colors", column.name))),
  ];
}

function colorScale(column) {
  const [cmin, cmax] = extremes(column).map((sample) => column.values[sample]);
  const colorscale = RAMP.map((color, i) => [i / (RAMP.length - 1), color]);
  const colorbar = { title: { text: literal(column.name) }, len: 0.4, y: 0, yanchor: "bottom", thickness: 14 };
  return entry("", { color: [cmin], cmin, cmax, colorscale, colorbar, showscale: true }, { showlegend: false });
}

export async function savePicture(view, format) {
  const key = keys(view);
  const right = 80 + LETTER_WIDTH * Math.max(view.color.name.length, ...key.map(({ name }) => name.length));
  const size = [SIDE, Math.max(SIDE, LEGEND_LINE * (key.length + 4))];
  const margin = { l: 20, r: right, t: 70, b: 20, autoexpand: false };
  const shows = [
    `UMAP, ${maps[view.layout].title}`,
    `coloured by ${view.color.name}`,
    view.selection && `highlighted: ${selectionTitle(view.selection)}`,
  ].filter(Boolean);
  const text = `${literal(document.title)}<br><span style="font-size: 13px">${literal(shows.join("; "))}</span>`;
  const figure = {
    data: [...(await traces(view, "scatter")), ...key, ...(view.color.levels ? [] : [colorScale(view.color)])],
    layout: { ...layout(view, size), margin, title: { text, x: 0, xref: "paper" }, showlegend: true },
  };
  const [width, height] = [size[0] + margin.l + margin.r, size[1] + margin.t + margin.b];
  await Plotly.downloadImage(figure, {
    format,
    width,
    height,
    scale: format === "png" ? 3 : 1,
    filename: fileName(`map by ${view.color.name}`),
  });
}
