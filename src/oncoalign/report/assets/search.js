// Find a sample or a group, with the mouse or with the arrow keys and Enter.

import { content, remembered } from "./arrays.js";
import { element } from "./dom.js";
import { showing } from "./places.js";
import {
  annotations,
  describe,
  describing,
  groupTitle,
  kinds,
  labels,
  models,
  otherNames,
  ownSamples,
  shownName,
  tumors,
} from "./samples.js";
import { openSample, selectGroup, state } from "./state.js";
import { simplified } from "./text.js";

const MOST_MATCHES = 12;
/** A TCGA or TARGET barcode, once simplified: the patient, and the type of sample. What follows names the aliquot. */
const BARCODE = /^(tcga\w{6}|target\d\d\w{6})\d\d/;

const searchEntries = remembered(() => {
  const { projects } = content.samples;
  const entry = (title, detail, names, choose) => ({ title, detail, names, keys: names.map(simplified), choose });
  const groups = [...new Set([...describing, kinds, ...annotations])].flatMap((column) =>
    (column.levels ?? []).map((name, level) => {
      const codes = Object.keys(projects).filter((code) => column === labels && projects[code] === name);
      return entry(
        groupTitle(column, level),
        column.name,
        [name, ...codes, ...codes.map((code) => `TCGA-${code}`)],
        () => selectGroup(column, level, { zoom: null }),
      );
    }),
  );
  const samples = [...ownSamples, ...models, ...tumors].map((sample) => {
    const open = () => openSample(sample, showing(state, sample));
    return entry(
      shownName(sample),
      describe(sample, [kinds, labels]),
      [shownName(sample), ...otherNames(sample)],
      open,
    );
  });
  return [...groups, ...samples];
});

/** Put names as typed first, then whole names, those that start with the text, and those that hold it. */
function findMatches(text) {
  const wanted = simplified(text);
  const [sample, patient] = BARCODE.exec(wanted) ?? [];
  const tests = [
    (key) => key === wanted,
    (key) => key.startsWith(wanted),
    (key) => key.includes(wanted),
    (key) => sample && (key.startsWith(sample) || key === patient),
  ];
  const entries = searchEntries(content);
  const found = tests.flatMap((test) => entries.filter(({ keys }) => keys.some(test)));
  return [...new Set([...entries.filter(({ names }) => names[0] === text.trim()), ...found])].slice(0, MOST_MATCHES);
}

export function startSearch(input, list) {
  let [matches, active] = [[], 0];

  function draw(open) {
    const items = matches.map(({ title, detail }, i) => {
      const properties = { id: `match-${i}`, role: "option", ariaSelected: i === active, onclick: () => choose(i) };
      return element("li", properties, title, element("span", { className: "note" }, detail));
    });
    list.replaceChildren(...(items.length ? items : [element("li", { className: "note" }, "Nothing has that name.")]));
    list.hidden = !open;
    input.ariaExpanded = open;
    input.setAttribute("aria-activedescendant", open && items.length ? items[active].id : "");
  }

  function choose(i) {
    matches[i]?.choose();
    input.select();
    draw(!matches.length);
  }

  input.oninput = () => {
    [matches, active] = [input.value.trim() ? findMatches(input.value) : [], 0];
    draw(Boolean(input.value.trim()));
  };
  input.onkeydown = (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move && matches.length) {
      event.preventDefault();
      active = (active + move + matches.length) % matches.length;
      draw(true);
    } else if (event.key === "Enter" && input.value.trim()) choose(active);
  };
  input.onblur = () => draw(false);
  list.onmousedown = (event) => event.preventDefault(); // keeps the focus, so that the list stays for the click
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    input.focus();
    input.select();
  };
}
