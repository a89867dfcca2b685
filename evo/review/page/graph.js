// Draws a part of the graph. The layout has no randomness, so the same ontology always looks the same.
const NODE_HEIGHT = 28;
const stage = byId("graph");
let view = [0, 0, 1, 1];

function layOut(nodes, edges) {
  nodes.forEach((node, index) => {
    const radius = 70 * Math.sqrt(index);
    [node.x, node.y] = [radius * Math.cos(index * 2.4), radius * Math.sin(index * 2.4)];
  });
  const pairs = nodes.flatMap((one, index) => nodes.slice(index + 1).map((other) => [one, other]));
  const pull = (one, other, x, y) => {
    [one.dx, one.dy, other.dx, other.dy] = [one.dx + x, one.dy + y, other.dx - x, other.dy - y];
  };
  for (let heat = 40; heat > 0.2; heat *= 0.98) {
    for (const node of nodes) [node.dx, node.dy] = [-node.x * 0.04, -node.y * 0.06];
    for (const [one, other] of pairs) {
      const [x, y] = [other.x - one.x, other.y - one.y];
      const squared = x * x + y * y + 1;
      const force = -2600 / squared / (1 + squared / 40000);
      pull(one, other, x * force, y * force);
    }
    for (const { from, to } of edges) pull(from, to, (to.x - from.x) * 0.2, (to.y - from.y) * 0.2);
    for (const node of nodes) {
      const scale = Math.min(1, heat / (Math.hypot(node.dx, node.dy) || 1));
      [node.x, node.y] = [node.x + node.dx * scale, node.y + node.dy * scale];
    }
  }
  const room = Math.min(Math.sqrt(nodes.length / 9), 1) * Math.max(Math.sqrt(nodes.length / 28), 1);
  stretch(nodes, "x", Math.max(stage.clientWidth - 190, 300) * room);
  stretch(nodes, "y", (stage.clientHeight - 140) * room);
  for (let pass = 0; pass < 120; pass++) {
    if (pass < 60) for (const edge of edges) nodes.forEach((node) => stepAside(node, edge));
    pairs.forEach(([one, other]) => separate(one, other));
  }
}

function stretch(nodes, axis, length) {
  const places = nodes.map((node) => node[axis]);
  const scale = length / Math.max(Math.max(...places) - Math.min(...places), 100);
  for (const node of nodes) node[axis] *= scale;
}

// A line that ran under a node would seem to end there.
function stepAside(node, { from, to }) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [x, y] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const along = (node.x - from.x) * x + (node.y - from.y) * y;
  const aside = (node.y - from.y) * x - (node.x - from.x) * y;
  const overlap = (Math.abs(y) * node.width + Math.abs(x) * NODE_HEIGHT) / 2 + 10 - Math.abs(aside);
  if (node === from || node === to || !(along > 0 && along < length && overlap > 0)) return;
  const step = Math.min(overlap, 3) * (aside < 0 ? -1 : 1);
  [node.x, node.y] = [node.x - y * step, node.y + x * step];
}

function separate(one, other) {
  const across = (one.width + other.width) / 2 + 14 - Math.abs(other.x - one.x);
  const down = NODE_HEIGHT + 12 - Math.abs(other.y - one.y);
  if (across <= 0 || down <= 0) return;
  const [axis, overlap] = across < down ? ["x", across] : ["y", down];
  const step = (overlap / 2) * (other[axis] < one[axis] ? -1 : 1);
  one[axis] -= step;
  other[axis] += step;
}

function drawEdge({ from, to, link }, chosen) {
  const near = [from.term, to.term].includes(chosen) ? "near" : "";
  const [x, y] = [from.x - to.x, from.y - to.y];
  const toBorder = Math.min(to.width / 2 / Math.abs(x), NODE_HEIGHT / 2 / Math.abs(y));
  const transform = `translate(${to.x + x * toBorder} ${to.y + y * toBorder}) rotate(${Math.atan2(y, x) * 57.3})`;
  const kind = link.type === "join" ? "join" : "";
  const ends = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
  return [
    svg("line", { class: `${kind} ${near}`, ...ends }, svg("title", {}, link.sql || link.type)),
    kind && svg("polygon", { class: near, points: "0,0 10,-4 10,4", transform }),
  ];
}

function drawNode({ term, label, width, x, y }, chosen, choose) {
  const classes = `node ${term.kind} ${term === chosen ? "chosen" : ""}`;
  const rx = term.kind === "entity" ? 5 : NODE_HEIGHT / 2;
  return svg(
    "g",
    { class: classes, transform: `translate(${x} ${y})`, onclick: () => choose(term) },
    svg("rect", { x: -width / 2, y: -NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx }),
    svg("text", {}, label),
    svg("title", {}, term.id),
  );
}

function drawGraph(terms, links, chosen, choose) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = "13px system-ui, sans-serif";
  const placed = new Map(
    terms.map((term) => {
      const label = term.name.length > 26 ? `${term.name.slice(0, 25)}…` : term.name;
      return [term.id, { term, label, width: ruler.measureText(label).width + 22 }];
    }),
  );
  const nodes = [...placed.values()];
  const edges = links
    .map((link) => ({ link, from: placed.get(link.ends[0]), to: placed.get(link.ends[1]) }))
    .filter(({ from, to }) => from && to && from !== to);
  layOut(nodes, edges);
  fill(stage, edges.map((edge) => drawEdge(edge, chosen)), nodes.map((node) => drawNode(node, chosen, choose)));
  const box = stage.getBBox();
  const [width, height] = [Math.max(box.width + 50, stage.clientWidth / 1.1), Math.max(box.height + 90, 1)];
  look([box.x + (box.width - width) / 2, box.y + (box.height - height) / 2, width, height]);
}

function look(box) {
  view = box;
  stage.setAttribute("viewBox", view.join(" "));
}

stage.addEventListener("pointermove", (event) => {
  if (event.buttons !== 1) return;
  const scale = stage.getScreenCTM().a;
  look([view[0] - event.movementX / scale, view[1] - event.movementY / scale, view[2], view[3]]);
});

stage.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(stage.getScreenCTM().inverse());
  const zoom = event.deltaY > 0 ? 1.15 : 1 / 1.15;
  look([x + (view[0] - x) * zoom, y + (view[1] - y) * zoom, view[2] * zoom, view[3] * zoom]);
});
