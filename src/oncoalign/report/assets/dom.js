// Build elements. Users' text only ever becomes a text node or a property, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const button = (text, onclick, properties = {}) => element("button", { type: "button", onclick, ...properties }, text);
export const note = (...children) => element("p", { className: "note" }, ...children);
export const badge = (word) => word && element("span", { className: `badge ${word}` }, word);
export const options = (texts, chosen) => texts.map((text, i) => new Option(text, i, false, i === chosen));
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** Make a labelled menu, which reports the number of the chosen entry. */
export function menu(id, title, texts, chosen, choose) {
  const onchange = (event) => choose(Number(event.target.value));
  return element("label", {}, title, element("select", { id, onchange }, options(texts, chosen)));
}

/** Replace an element's children, and keep the keyboard's focus on the control with the same id. */
export function refill(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children.filter(Boolean));
  if (focused) byId(focused)?.focus();
}
