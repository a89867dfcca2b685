"use strict";
// Elements are only ever built from text nodes, so nothing in the data can become markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
const percent = (share) => `${(share * 100).toFixed(1)}%`;

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, children);
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);
const quiet = (...children) => html("p", { class: "quiet" }, children);
const tag = (text, hue = "") => html("span", { class: `tag ${hue}` }, text);

const item = (...children) => html("div", { class: "item" }, children);
const title = (...children) => html("h2", { tabindex: -1 }, children);
const code = (text) => text && html("code", {}, text);
const block = (content) => content?.length > 0 && html("pre", {}, content);
const caution = (text) => text && html("p", { class: "caution" }, prose(text));
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? code(part) : part));
const address = (place) => `#${new URLSearchParams(place)}`;
const link = (place, ...children) => html("a", { href: address(place) }, children);
const between = (separator, parts) => parts.flatMap((part, index) => (index ? [separator, part] : [part]));

function grouped(items, keysOf) {
  const groups = new Map();
  for (const each of items) {
    for (const key of new Set(keysOf(each))) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(each);
    }
  }
  return groups;
}

// A long list is drawn a page at a time, which keeps the page quick however large the ontology is.
function paged(items, size, draw) {
  const drawn = items.slice(0, size).map((each) => draw(each));
  if (items.length <= size) return drawn;
  const more = (event) => {
    const next = paged(items.slice(size), size * 4, draw);
    event.currentTarget.replaceWith(...next);
    next[0].tabIndex = next[0].href ? 0 : -1;
    next[0].focus({ preventScroll: true });
  };
  return [...drawn, html("button", { class: "more", onclick: more }, `${number(items.length - size)} more`)];
}

function section(heading, items, draw, size = 20) {
  return items?.length > 0 && html("section", {}, html("h3", {}, heading), paged(items, size, draw));
}

// What it holds is only drawn when it is first opened.
function folded(summary, draw) {
  const details = html("details", {}, html("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(fill(html("div", {}), draw())), { once: true });
  return details;
}

// A whole query. Where the clipboard is closed to the page, the button selects it.
function copyable(sql) {
  const text = block(sql.split(/(?<=\n)/).map((line) => html("span", {}, line)));
  const copy = async ({ currentTarget: button }) => {
    try {
      await navigator.clipboard.writeText(sql);
      fill(button, "Copied");
    } catch {
      getSelection().selectAllChildren(text);
      fill(button, "Selected");
    }
  };
  return html("div", { class: "query" }, text, html("button", { onclick: copy }, "Copy"));
}

const terms = new Map(data.terms.map((term) => [term.id, term]));
const tables = data.terms.filter((term) => term.table);
const queries = new Map(data.queries.map((query) => [query.id, query]));
const book = new Map(data.book.flatMap(({ heading, rules }) => rules.map((rule) => [rule.id, { heading, ...rule }])));

// A table or a column goes by the name that SQL needs.
function nameOf(term) {
  if (!term.column) return term.table ?? term.name;
  return term.tables ? `${terms.get(term.tables[0]).table}.${term.column}` : term.column;
}

const termLink = (id) => link({ term: id }, nameOf(terms.get(id)));
const termLinks = (ids) => between(", ", ids.map(termLink));
