// Find a sample or a group, with the mouse or with the arrow keys and Enter.

import { content, remembered } from "./arrays.js";
import { element } from "./dom.js";
import { describing, kinds, labels, models, names, ownSamples, shownName, textOf, tumors } from "./samples.js";
import { openSample, selectGroup } from "./state.js";

const MOST_MATCHES = 12;

/** Let "mcf7" find "MCF-7". */
const simplified = (text) => text.toLowerCase().replace(/[\s\-_.]/g, "");

const searchEntries = remembered(() => {
  const entry = (title, detail, keys, choose) => ({ title, detail, keys: keys.map(simplified), choose });
  const groups = [...new Set([...describing, kinds])].flatMap((column) =>
    column.levels.map((name, level) => entry(name, column.name, [name], () => selectGroup(column, level))),
  );
  const samples = [...ownSamples, ...models, ...tumors].map((sample) => {
    const detail = [kinds, labels].map((column) => textOf(column, sample)).filter(Boolean);
    return entry(shownName(sample), detail.join(", "), [shownName(sample), names[sample]], () => openSample(sample));
  });
  return [...groups, ...samples];
});

/** Put whole names first, then names that start with the text, then those that hold it. */
function findMatches(text) {
  const wanted = simplified(text);
  const tests = [(key) => key === wanted, (key) => key.startsWith(wanted), (key) => key.includes(wanted)];
  const found = tests.flatMap((test) => searchEntries(content).filter((entry) => entry.keys.some(test)));
  return [...new Set(found)].slice(0, MOST_MATCHES);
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
