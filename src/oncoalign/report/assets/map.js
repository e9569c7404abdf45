// Draw the map, and answer the mouse and fingers on it.

import { remembered } from "./arrays.js";
import { byId, element } from "./dom.js";
import { layers, layout, traces } from "./figure.js";
import { STAR_RADIUS } from "./map_names.js";
import { maps, pixelsOf, writeZoom, zoomed } from "./places.js";
import { describing, isOwn, kinds, ownSamples, shownName, textOf } from "./samples.js";
import { addToSelection, adjust, clearChoice, enqueue, openSample, select, state } from "./state.js";

const TRACE_TYPE = document.createElement("canvas").getContext("webgl") ? "scattergl" : "scatter";
const mapElement = byId("map");
const size = () => [mapElement.clientWidth, mapElement.clientHeight];
// With no tool chosen, the mouse draws and a finger scrolls the page.
let tool = null;
// Whether Shift was held at the last press, and whether that was the second of a double click.
let [adding, twice] = [false, false];
let shown = {};

/** Take one of the user's stars under the pointer, before whatever lies beneath it. */
function pointedAt({ points, event }) {
  const [box, pixel] = [mapElement.getBoundingClientRect(), pixelsOf(state, size())];
  const { clientX, clientY } = event.changedTouches?.[0] ?? event;
  const offset = (sample) => Math.hypot(pixel(sample)[0] + box.left - clientX, pixel(sample)[1] + box.top - clientY);
  return (
    ownSamples.filter((sample) => offset(sample) <= STAR_RADIUS).sort((a, b) => offset(a) - offset(b))[0] ??
    points[0].customdata
  );
}

function showTooltip(hover) {
  const sample = pointedAt(hover);
  const columns = [...new Set([kinds, ...describing, state.color])].filter((column) => textOf(column, sample));
  const lines = columns.map((column) => element("div", {}, `${column.name}: ${textOf(column, sample)}`));
  const tooltip = Object.assign(byId("tooltip"), { hidden: false });
  tooltip.replaceChildren(element("strong", {}, shownName(sample)), ...lines);
  tooltip.style.left = `${Math.min(hover.event.clientX + 14, innerWidth - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${Math.min(hover.event.clientY + 14, innerHeight - tooltip.offsetHeight)}px`;
}

const hideTooltip = () => (byId("tooltip").hidden = true);

const listenToMap = remembered((map) => {
  map.on("plotly_hover", showTooltip);
  map.on("plotly_unhover", hideTooltip);
  map.on("plotly_click", (click) => {
    if (adding) addToSelection([pointedAt(click)]);
    else if (!twice) openSample(pointedAt(click));
  });
  map.on("plotly_selected", (event) => {
    if (!event?.lassoPoints) return;
    const samples = event.points.map((point) => point.customdata);
    if (adding) addToSelection(samples);
    else if (samples.length) select(samples);
    else clearChoice();
    redrawMap(true); // wipes the outline, even if the selection is the same
  });
  map.on("plotly_relayout", (changes) => {
    if ("xaxis.range[0]" in changes) adjust({ zoom: writeZoom([map.layout.xaxis.range, map.layout.yaxis.range]) });
  });
  new ResizeObserver(() => String(size()) !== String([map.layout.width, map.layout.height]) && redrawMap()).observe(
    map,
  );
});

function redrawMap(afresh = false) {
  enqueue(() => {
    if (afresh) shown = {};
    return drawMap(state);
  });
}

/** Say which marker is which kind, and what this map cannot show. */
function drawCaption({ layout: number, sample }) {
  const { has, title } = maps[number];
  const drawn = layers.filter(({ samples }) => samples.some(has));
  byId("shapes").textContent = drawn.map(({ sign, name }) => `${sign} ${name}`).join("\u2003");
  const absent = [
    ownSamples.length &&
      !ownSamples.some(has) &&
      `Your samples have a place only on the aligned map, not on the one ${title}.`,
    sample !== null && !isOwn(sample) && !has(sample) && `${shownName(sample)} has no place on this map.`,
  ].filter(Boolean);
  Object.assign(byId("absent"), { hidden: !absent.length, textContent: absent.join(" ") });
}

export async function drawMap(view) {
  drawCaption(view);
  // Zooming keeps the traces, which plotly.js then need not draw anew.
  const key = JSON.stringify([view.color.name, view.layout, view.similarity, view.sample, view.selection?.samples]);
  if (key !== shown.key) shown = { key, traces: await traces(view, TRACE_TYPE) };
  const [width, height] = size();
  const look = {
    width,
    height,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    hovermode: "closest",
    dragmode: tool ?? "lasso",
    selections: [],
  };
  const behaviour = { scrollZoom: true, displayModeBar: false, doubleClick: false, showTips: false };
  await Plotly.react(mapElement, shown.traces, { ...layout(view, size()), ...look }, behaviour);
  listenToMap(mapElement);
}

export function startMap() {
  const before = (type, listener) => byId("stage").addEventListener(type, listener, { capture: true, passive: true });
  before("touchstart", () => ([adding, twice] = [false, false]));
  before("mousedown", (event) => {
    [adding, twice] = [event.shiftKey, event.detail > 1];
    if (twice && !adding) clearChoice();
  });
  // plotly.js would take every swipe and turn of the wheel, even where the page has to scroll.
  const pageScrolls = () => document.documentElement.scrollHeight > innerHeight;
  before("touchstart", (event) => tool || event.stopPropagation());
  before("wheel", (event) => pageScrolls() && !event.ctrlKey && !tool && event.stopPropagation());
  addEventListener("scroll", hideTooltip);
  for (const name of ["lasso", "pan"]) {
    byId(name).onclick = () => {
      tool = tool === name ? null : name;
      for (const each of ["lasso", "pan"]) byId(each).ariaPressed = each === tool;
      redrawMap();
    };
  }
  byId("zoom-in").onclick = () => {
    const { at, has } = maps[state.layout];
    adjust({ zoom: zoomed(state, 0.5, state.sample !== null && has(state.sample) ? at(state.sample) : undefined) });
  };
  byId("zoom-out").onclick = () => adjust({ zoom: zoomed(state, 2) });
  byId("whole").onclick = () => adjust({ zoom: null });
}
