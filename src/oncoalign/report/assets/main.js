// Wire up the controls and the tabs, and draw the page for the first time.

import { content } from "./arrays.js";
import { callsPanel, ownPanel } from "./call_panels.js";
import { drawLegend } from "./colors.js";
import { button, byId, oneTabStop, options, refill } from "./dom.js";
import { drawMap, startMap } from "./map.js";
import { overviewPanel } from "./overview_panel.js";
import { savePicture } from "./picture.js";
import { maps } from "./places.js";
import { rankPanel } from "./rank_panel.js";
import { samplePanel } from "./sample_panel.js";
import { annotations, ownSamples } from "./samples.js";
import { startSearch } from "./search.js";
import { clearChoice, enqueue, redraw, state, update, watch } from "./state.js";

const panels = [
  ownSamples.length && { id: "own", title: "Your samples", draw: ownPanel },
  { id: "groups", title: "Overview", draw: overviewPanel },
  { id: "rank", title: "Ranking", draw: rankPanel },
  { id: "sample", title: "Sample", draw: samplePanel },
  content.calls.some((calls) => calls.inCohort) && { id: "calls", title: "Calls", draw: callsPanel },
].filter(Boolean);

async function drawPanel(view) {
  const open = panels.find(({ id }) => id === view.tab) ?? panels[0];
  const tab = ({ id, title }) =>
    button(title, () => update({ tab: id }), { id: `tab-${id}`, ariaPressed: id === open.id });
  refill(byId("tabs"), panels.map(tab));
  oneTabStop(byId("tabs"));
  const hadFocus = byId("panel").contains(document.activeElement);
  refill(byId("panel"), await open.draw(view));
  if (hadFocus && document.activeElement === document.body) byId("panel").focus({ preventScroll: true });
  byId("panel").scrollTop = 0;
}

function drawControls({ color, layout, lacking }) {
  byId("color").value = annotations.indexOf(color);
  byId("layout").value = layout;
  const textContent = `The link names what this report does not have: ${lacking.join(", ")}. It may be for another file.`;
  Object.assign(byId("lacking"), { hidden: !lacking.length, textContent });
}

const CHOICE = ["by", "group", "drawn", "sample", "own", "score"];
watch([...CHOICE, "color", "map", "only"], drawControls);
watch([...CHOICE, "color"], drawLegend);
watch([...CHOICE, "tab", "only", "label", "calls"], drawPanel);
watch([...CHOICE, "color", "map", "zoom"], drawMap);

byId("color").append(...options(annotations.map((column) => column.name)));
byId("color").onchange = (event) => update({ color: annotations[event.target.value].name });
byId("layout").append(...options(maps.map((map) => map.title)));
byId("layout").onchange = (event) => update({ map: maps[event.target.value].title, zoom: null });
byId("layout").parentElement.hidden = maps.length < 2;
byId("clear").onclick = clearChoice;
for (const format of ["png", "svg"]) byId(format).onclick = () => enqueue(() => savePicture(state, format));
startSearch(byId("search"), byId("matches"));
startMap();
redraw();
