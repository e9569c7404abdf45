// Wire up the controls and the tabs, and draw the page for the first time.

import { content } from "./arrays.js";
import { drawLegend } from "./colors.js";
import { button, byId, options, refill } from "./dom.js";
import { calledSamples, callsPanel, groupsPanel, ownPanel } from "./list_panels.js";
import { drawMap, layers } from "./map.js";
import { rankPanel } from "./rank_panel.js";
import { samplePanel } from "./sample_panel.js";
import { annotations, ownSamples } from "./samples.js";
import { startSearch } from "./search.js";
import { clearChoice, state, update, views } from "./state.js";

const panels = [
  { id: "groups", title: "Overview", draw: groupsPanel },
  { id: "rank", title: "Ranking", draw: rankPanel },
  { id: "sample", title: "Sample", draw: samplePanel },
  calledSamples().length && { id: "calls", title: "Calls", draw: callsPanel },
  ownSamples.length && { id: "own", title: "Your samples", draw: ownPanel },
].filter(Boolean);

let shownChoice = [];
async function drawPanel(now) {
  // A change of colour or map leaves the panel as it is, with its sorting and filter.
  const choice = [now.tab, now.selection, now.sample, now.similarity];
  if (choice.every((part, i) => part === shownChoice[i])) return;
  shownChoice = choice;
  const tab = ({ id, title }) => button(title, () => update({ tab: id }), { id: `tab-${id}`, ariaPressed: id === now.tab });
  refill(byId("tabs"), panels.map(tab));
  refill(byId("panel"), await panels.find(({ id }) => id === now.tab).draw(now));
}

views.push(drawLegend, drawMap, drawPanel);
byId("color").append(...options(annotations.map((column) => column.name), annotations.indexOf(state.color)));
byId("color").onchange = (event) => update({ color: annotations[event.target.value] });
byId("layout").append(...options(content.samples.maps.map((map) => map.title), 0));
byId("layout").onchange = (event) => update({ layout: Number(event.target.value) });
byId("layout").parentElement.hidden = content.samples.maps.length < 2;
byId("clear").onclick = clearChoice;
byId("shapes").textContent = layers.map(({ sign, name }) => `${sign} ${name}`).join("\u2003");
startSearch(byId("search"), byId("matches"));
update(ownSamples.length ? { tab: "own" } : {});
