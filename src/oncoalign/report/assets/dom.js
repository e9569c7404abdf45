// Build elements. Users' text only ever becomes a text node or a property, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, text);
export const note = (...children) => element("p", { className: "note" }, ...children);
export const badge = (word) => word && element("span", { className: `badge ${word}` }, word);
export const summary = (grade, ...words) => element("p", { className: `summary ${grade ?? ""}` }, ...words);
export const controls = (...children) => element("div", { className: "controls" }, ...children);
export const options = (texts, chosen) => texts.map((text, i) => new Option(text, i, false, i === chosen));
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
const filePrefix = document.body.dataset.simulated === "true" ? "simulated_" : "";
export const fileName = (name) => filePrefix + name.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/_$/, "");

/** Make a labelled menu, which reports the number of the chosen entry. */
export function menu(id, title, texts, chosen, choose) {
  const onchange = (event) => choose(Number(event.target.value));
  return element("label", {}, title, element("select", { id, onchange }, options(texts, chosen)));
}

/** Replace an element's children, and keep the keyboard's focus on the control with the same id. */
export function refill(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children.filter(Boolean));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** Make a row of buttons one stop of the Tab key, within which the arrow keys move. */
export function oneTabStop(parent) {
  const buttons = [...parent.querySelectorAll("button")];
  const stopAt = (chosen) => {
    for (const each of buttons) each.tabIndex = each === chosen ? 0 : -1;
  };
  stopAt(buttons.find((each) => each.ariaPressed === "true") ?? buttons[0]);
  parent.onkeydown = (event) => {
    const move = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = buttons.at((buttons.indexOf(event.target) + move) % buttons.length);
    stopAt(next);
    next.focus();
  };
  return parent;
}
