// The map of tables and joins, with those of the current view marked. Once a person has zoomed or clicked, the zoom stays.
const NEIGHBOURHOOD = 16; // The most tables that are drawn, unless all are asked for.
const MOST_DRAWN = 200;
const LEAST_LEGIBLE = 0.72; // The smallest zoom that the page picks by itself.
const stage = byId("stage");
const joinsAt = grouped(data.joins, (join) => join.ends.flatMap((end) => [end.table, ...(end.columns ?? [])]));
const joinCount = (thing) => joinsAt.get(thing.id)?.length ?? 0;
const queriesOn = grouped(data.queries, (query) => query.tables ?? []);
const queryCount = (thing) => queriesOn.get(thing.tables?.[0])?.length ?? 0;
const byUse = (one, other) => queryCount(other) - queryCount(one) || joinCount(other) - joinCount(one);
const busiest = [...tables].sort(byUse).map((table) => table.id);
const map = { marked: [], showsAll: tables.length <= NEIGHBOURHOOD, key: null, nodes: new Map(), edges: [], size: [1, 1], zoom: 1, isZoomKept: false };

// The marked tables, then those that the first refers to, and then those that refer to it.
function neighbourhood(marked) {
  const centre = marked[0] ?? busiest[0];
  const ends = (side) => (joinsAt.get(centre) ?? []).map((join) => join.ends[side].table).filter(Boolean);
  return [...new Set([centre, ...marked, ...ends(1), ...ends(0)])];
}

function drawNode(node) {
  const { id, label, x, y, width } = node;
  node.element = svg(
    "a",
    { class: "node", href: address({ term: id }), onclick: () => (map.isZoomKept = true) },
    svg("title", {}, id),
    svg("rect", { x, y: y - BOX_HEIGHT / 2, width, height: BOX_HEIGHT, rx: 5 }),
    svg("text", { x: x + width / 2, y }, label),
  );
  return node.element;
}

function drawEdge(edge) {
  const { to, stops, join } = edge;
  const tip = stops.at(-1) === to ? `M${to.x},${to.y}l-7,-4v8z` : `M${to.x + to.width},${to.y}l7,-4v8z`;
  const parts = [svg("title", {}, join.sql), svg("path", { class: "line", d: pathOf(edge) }), svg("path", { d: tip })];
  edge.element = svg("g", { class: "join" }, parts);
  return edge.element;
}

// A neighbourhood has only the joins of its centre, and those among the marked tables.
function joinsToDraw(ids, marked) {
  if (map.showsAll) return data.joins;
  return data.joins.filter(({ ends }) => ends.some((end) => end.table === ids[0]) || ends.every((end) => marked.includes(end.table)));
}

function drawMap(ids, joins) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = "13px system-ui, sans-serif";
  const nodes = ids.map((id) => {
    const name = terms.get(id).table;
    const label = name.length > 28 ? `${name.slice(0, 10)}…${name.slice(-17)}` : name;
    return { id, label, width: ruler.measureText(label).width + 18 };
  });
  map.nodes = new Map(nodes.map((node) => [node.id, node]));
  map.edges = joins
    .map((join) => ({ join, from: map.nodes.get(join.ends[0].table), to: map.nodes.get(join.ends[1].table) }))
    .filter(({ from, to }) => from && to && from !== to);
  map.size = layOut(nodes, map.edges);
  fill(byId("graph"), svg("g", { id: "lines" }, map.edges.map(drawEdge)), nodes.map(drawNode));
  byId("graph").setAttribute("viewBox", `0 0 ${map.size.join(" ")}`);
}

// The middle of the stage stays where it is.
function zoomTo(zoom) {
  const change = Math.min(Math.max(zoom, 0.15), 3) / map.zoom;
  const [x, y] = [stage.clientWidth / 2, stage.clientHeight / 2];
  const [left, top] = [(stage.scrollLeft + x) * change - x, (stage.scrollTop + y) * change - y];
  map.zoom *= change;
  Object.assign(byId("graph").style, { width: `${map.size[0] * map.zoom}px`, height: `${map.size[1] * map.zoom}px` });
  stage.scrollTo(left, top);
}

const fitting = () => Math.min((stage.clientWidth - 2) / map.size[0], (stage.clientHeight - 2) / map.size[1], 1.15);

function bringIntoView(node) {
  const [box, frame] = [node.element.getBoundingClientRect(), stage.getBoundingClientRect()];
  const beyond = (start, end) => Math.min(box[start] - frame[start] - MARGIN, 0) + Math.max(box[end] - frame[end] + MARGIN, 0);
  stage.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

function showMap(marked) {
  byId("map").hidden = !tables.length;
  if (!tables.length) return;
  map.marked = marked;
  const wanted = map.showsAll ? busiest : neighbourhood(marked);
  const ids = map.showsAll ? wanted : wanted.slice(0, NEIGHBOURHOOD);
  const key = JSON.stringify(map.showsAll || [ids, marked]);
  if (key !== map.key) {
    map.key = key;
    drawMap(ids, joinsToDraw(ids, marked));
    zoomTo(map.isZoomKept ? map.zoom : Math.max(fitting(), LEAST_LEGIBLE));
  }
  for (const node of map.nodes.values()) node.element.classList.toggle("marked", marked.includes(node.id));
  for (const { from, to, element } of map.edges) {
    const isMarked = [from, to].filter((node) => marked.includes(node.id)).length >= (marked.length > 1 ? 2 : 1);
    element.classList.toggle("marked", isMarked);
    if (isMarked) byId("lines").append(element);
  }
  const centre = map.nodes.get(marked[0] ?? ids[0]);
  for (const id of [...marked].reverse()) if (map.nodes.has(id)) bringIntoView(map.nodes.get(id));
  bringIntoView(centre);
  const cut = wanted.length > ids.length ? `, less ${number(wanted.length - ids.length)} that do not fit` : "";
  const part = `${ids.length} of ${number(tables.length)} tables: the joins of ${centre.label}${cut}`;
  fill(byId("caption"), `${map.showsAll ? count(tables.length, "table") : part}. Arrows run from many to one.`);
}

function zoomByHand(zoom) {
  map.isZoomKept = true;
  zoomTo(zoom);
}

byId("all").hidden = map.showsAll || tables.length > MOST_DRAWN;
byId("all").addEventListener("click", () => {
  map.showsAll = !map.showsAll;
  byId("all").setAttribute("aria-pressed", map.showsAll);
  showMap(map.marked);
});
byId("smaller").addEventListener("click", () => zoomByHand(map.zoom / 1.25));
byId("larger").addEventListener("click", () => zoomByHand(map.zoom * 1.25));
byId("fit").addEventListener("click", () => zoomByHand(fitting()));
stage.addEventListener("dragstart", (event) => event.preventDefault());
stage.addEventListener("pointermove", (event) => {
  if (event.buttons === 1 && event.pointerType === "mouse") stage.scrollBy(-event.movementX, -event.movementY);
});
stage.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoomByHand(map.zoom * (event.deltaY > 0 ? 1 / 1.1 : 1.1));
});
