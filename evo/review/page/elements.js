"use strict";
// Elements are only ever built from text nodes, so nothing in the data can become markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) => `${(share * 100).toFixed(1)}%`;

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);
const quiet = (...children) => html("p", { class: "quiet" }, children);
const tag = (text, hue = "") => html("span", { class: `tag ${hue}` }, text);

// A long list is drawn a page at a time, which keeps the page quick however large the ontology is.
function paged(items, size, draw) {
  const drawn = items.slice(0, size).map((item) => draw(item));
  if (items.length <= size) return drawn;
  const more = (event) => event.currentTarget.replaceWith(...paged(items.slice(size), size * 2, draw));
  return [...drawn, html("button", { class: "link hit", onclick: more }, `${number(items.length - size)} more`)];
}
