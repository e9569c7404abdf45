// The map: one trace for each kind, rings around the open sample and its matches, and the groups' names.

import { content, median, range, remembered, unpack } from "./arrays.js";
import { FAINT, sampleColors } from "./colors.js";
import { byId, element } from "./dom.js";
import { describing, isTumor, kinds, models, nearestTumors, ownSamples, shownName, textOf, tumors, valueAt } from "./samples.js";
import { clearChoice, openSample, select, state } from "./state.js";
import { filePrefix } from "./table.js";

const INK = "#22272e";
const MODEL_SHAPES = [["circle", "●"], ["diamond", "◆"], ["square", "■"], ["triangle-up", "▲"], ["cross", "✚"]];
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));
const mapElement = byId("map");

/** The kinds in drawing order, each with its samples and its marker. */
export const layers = [tumors, models, ownSamples].flatMap((side) =>
  [...Map.groupBy(side, (sample) => valueAt(kinds, sample))].map(([name, samples], i) => {
    if (side === tumors) return { name, samples, sign: "•", symbol: "circle", size: tumors.length > 4000 ? 3.5 : 5 };
    const [symbol, sign] = side === models ? MODEL_SHAPES[i % MODEL_SHAPES.length] : ["star", "★"];
    const size = side === ownSamples ? 16 : models.length > 500 ? 6.5 : 8;
    return { name, samples, sign, symbol, size, outlined: true };
  }),
);

function trace(samples, places, marker) {
  const placed = samples.filter((sample) => !Number.isNaN(places[2 * sample]));
  return {
    type: hasWebGL ? "scattergl" : "scatter",
    mode: "markers",
    x: placed.map((sample) => places[2 * sample]),
    y: placed.map((sample) => places[2 * sample + 1]),
    customdata: placed,
    hoverinfo: "none",
    marker: marker(placed),
  };
}

function layerTrace({ samples, symbol, size, outlined }, places, colors, chosen) {
  const line = { color: INK, width: outlined ? 0.8 : 0 };
  // The user's samples always stand out, and a kind with no value at all gives way to those that have one.
  const isOwn = samples[0] >= isTumor.length;
  const opacity = isOwn ? 1 : samples.every((sample) => colors[sample] === FAINT) ? 0.25 : outlined ? 0.95 : 0.7;
  const points = trace(samples, places, (placed) => {
    return { symbol, size, line, opacity, color: placed.map((sample) => colors[sample]) };
  });
  const selectedpoints = chosen && range(points.x.length).filter((i) => chosen.has(points.customdata[i]));
  return { ...points, selectedpoints, unselected: { marker: { opacity: isOwn ? 1 : 0.15 } } };
}

function rings(samples, places, size, width) {
  const marker = () => ({ size, color: "rgba(0,0,0,0)", line: { color: INK, width } });
  return { ...trace(samples, places, marker), hoverinfo: "skip", unselected: { marker: { opacity: 1 } } };
}

/** plotly.js reads some HTML tags and entities in its labels. */
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Name each group of tumors at its middle, the largest first, and leave out a name that would cover another. */
function groupNames(column, places) {
  if (!column.levels || column === kinds) return [];
  const at = (axis) => (sample) => places[2 * sample + axis];
  const placed = tumors.filter((sample) => !Number.isNaN(at(0)(sample)));
  const [xScale, yScale] = [mapElement.clientWidth, mapElement.clientHeight].map((pixels, axis) => {
    const values = places.filter((value, i) => i % 2 === axis && !Number.isNaN(value)).sort();
    return (0.9 * pixels) / (values.at(-1) - values[0]);
  });
  const groups = [...Map.groupBy(placed, (sample) => valueAt(column, sample))].filter(([name]) => name);
  const named = [];
  for (const [name, samples] of groups.sort((a, b) => b[1].length - a[1].length)) {
    const middle = [0, 1].map((axis) => median(samples.map(at(axis))));
    const offset = (sample) => Math.hypot(at(0)(sample) - middle[0], at(1)(sample) - middle[1]);
    const central = samples.reduce((a, b) => (offset(a) <= offset(b) ? a : b));
    const [x, y] = [at(0)(central), at(1)(central)];
    const covers = (other) =>
      Math.abs(other.x - x) * xScale < 3.3 * (other.name.length + name.length) && Math.abs(other.y - y) * yScale < 17;
    if (!named.some(covers)) named.push({ name, x, y });
  }
  const style = { showarrow: false, yshift: 16, borderpad: 0, bgcolor: "rgba(255,255,255,0.7)", font: { size: 11 } };
  return named.map(({ name, x, y }) => ({ ...style, text: literal(name), x, y }));
}

function showTooltip({ points: [{ customdata: sample }], event }) {
  const columns = [...new Set([kinds, ...describing, state.color])].filter((column) => textOf(column, sample));
  const lines = columns.map((column) => element("div", {}, `${column.name}: ${textOf(column, sample)}`));
  const tooltip = Object.assign(byId("tooltip"), { hidden: false });
  tooltip.replaceChildren(element("strong", {}, shownName(sample)), ...lines);
  tooltip.style.left = `${event.clientX + 14}px`;
  tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight)}px`;
}

const listenToMap = remembered((map) => {
  map.on("plotly_hover", showTooltip);
  map.on("plotly_unhover", () => (byId("tooltip").hidden = true));
  map.on("plotly_click", ({ points }) => openSample(points[0].customdata));
  map.on("plotly_selected", (event) => {
    if (!event?.lassoPoints && !event?.range) return;
    const samples = [...new Set(event.points.map((point) => point.customdata))].sort((a, b) => a - b);
    if (samples.length) select("your selection", samples);
    else clearChoice();
  });
  new ResizeObserver(() => {
    const drawing = map.querySelector("svg");
    if (drawing.clientWidth !== map.clientWidth || drawing.clientHeight !== map.clientHeight) Plotly.Plots.resize(map);
  }).observe(map);
});

export async function drawMap({ color, layout, selection, sample, similarity }) {
  const places = await unpack(content.samples.maps[layout].places);
  const matches = (await nearestTumors(sample, similarity)).map((match) => match.index);
  const opened = sample === null ? [] : [sample];
  const chosen = selection && new Set([...selection.samples, ...opened, ...matches]);
  const traces = layers.map((layer) => layerTrace(layer, places, sampleColors(color), chosen));
  traces.splice(1, 0, rings(matches, places, 9, 1)); // over the tumors, and under the models
  traces.push(rings(opened, places, 24, 2.5));
  const look = {
    xaxis: { visible: false },
    yaxis: { visible: false },
    margin: { l: 4, r: 4, t: 24, b: 20 },
    font: { family: getComputedStyle(document.body).fontFamily, color: INK },
    annotations: groupNames(color, places),
    showlegend: false,
    hovermode: "closest",
    dragmode: mapElement.layout?.dragmode ?? "lasso",
    selections: [],
    selectionrevision: performance.now(),
    uirevision: layout + 1, // keeps the zoom for as long as the map is the same
  };
  await Plotly.react(mapElement, traces, look, {
    scrollZoom: true,
    displayModeBar: true,
    displaylogo: false,
    modeBarButtons: [["lasso2d", "pan2d", "zoom2d", "autoScale2d", "toImage"]],
    toImageButtonOptions: { filename: `${filePrefix}map`, scale: 3 },
  });
  listenToMap(mapElement);
}
