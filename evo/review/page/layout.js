// Lays tables out in columns, so that joins run from left to right, from the many to the one.
// A line bends only between columns, and crosses a column in a lane of its own. So none passes under a table.
const [BOX_HEIGHT, ROW, LANE, GUTTER, MARGIN] = [28, 46, 12, 46, 16];

// Each table's column, counted from the right. A join that would close a circle is passed over.
function depths(nodes, edges) {
  const leaving = grouped(edges, (edge) => [edge.from]);
  const depth = new Map();
  const visit = (node) => {
    if (!depth.has(node)) {
      depth.set(node, -1);
      depth.set(node, 1 + Math.max(-1, ...(leaving.get(node) ?? []).map((edge) => visit(edge.to))));
    }
    return depth.get(node);
  };
  nodes.forEach(visit);
  // A table moves up to the nearest of those that refer to it, where that shortens more lines than it lengthens.
  const arriving = grouped(edges, (edge) => [edge.to]);
  for (const node of [...nodes].sort((a, b) => depth.get(b) - depth.get(a))) {
    const from = arriving.get(node) ?? [];
    if (from.length <= (leaving.get(node) ?? []).length) continue;
    depth.set(node, Math.max(depth.get(node), Math.min(...from.map((edge) => depth.get(edge.from))) - 1));
  }
  return depth;
}

// Gives each edge its `stops`, from left to right. Lines to one table share their lanes.
function inColumns(nodes, edges) {
  const depth = depths(nodes, edges);
  const last = Math.max(...depth.values());
  const columns = Array.from({ length: last + 1 }, () => []);
  const add = (stop, column) => columns[column].push(Object.assign(stop, { column, near: [], y: 0 }));
  for (const node of nodes) add(node, last - depth.get(node));
  for (const edge of edges) {
    const [left, right] = [edge.from, edge.to].sort((a, b) => a.column - b.column);
    edge.stops = [left];
    for (let column = left.column + 1; column < right.column; column++) {
      const lane = () => columns[column].find((stop) => stop.leadsTo === right);
      if (!lane()) add({ leadsTo: right }, column);
      edge.stops.push(lane());
    }
    edge.stops.push(right);
    edge.stops.slice(1).forEach((stop, at) => {
      stop.near.push(edge.stops[at]);
      edge.stops[at].near.push(stop);
    });
  }
  return columns;
}

// Puts each stop as near to the mean of its neighbours as the others in its column allow.
function settle(column) {
  for (const stop of column) stop.wish = stop.near.reduce((sum, other) => sum + other.y, 0) / stop.near.length;
  column.sort((a, b) => a.wish - b.wish);
  const runs = [];
  let offset = 0;
  for (const stop of column) {
    const room = stop.leadsTo ? LANE : ROW;
    stop.offset = offset + room / 2;
    offset += room;
    runs.push({ stops: [stop], sum: stop.wish - stop.offset });
    const top = (run) => run.sum / run.stops.length;
    while (runs.length > 1 && top(runs.at(-2)) > top(runs.at(-1))) {
      const [above, below] = runs.splice(-2);
      runs.push({ stops: [...above.stops, ...below.stops], sum: above.sum + below.sum });
    }
  }
  for (const { stops, sum } of runs) for (const stop of stops) stop.y = sum / stops.length + stop.offset;
}

// Places tables that are all connected, from `top` down, and returns where they end.
function placeConnected(nodes, edges, top) {
  const columns = inColumns(nodes, edges);
  for (let sweep = 0; sweep < 24; sweep++) (sweep % 2 ? columns : [...columns].reverse()).forEach(settle);
  const stops = columns.flat();
  const shift = top + ROW / 2 - Math.min(...stops.map((stop) => stop.y));
  let x = MARGIN;
  for (const column of columns) {
    const width = Math.max(0, ...column.map((stop) => stop.width ?? 0));
    for (const stop of column) Object.assign(stop, { x, width, y: stop.y + shift });
    x += width + GUTTER;
  }
  return Math.max(...stops.map((stop) => stop.y)) + ROW;
}

// Gives each node its `x` (left), `y` (middle) and `width`, and returns the size of it all.
function layOut(nodes, edges) {
  const touching = grouped(edges, (edge) => [edge.from, edge.to]);
  const waiting = new Set(nodes.filter((node) => touching.has(node)));
  let top = MARGIN;
  for (const start of waiting) {
    const part = new Set([start]);
    for (const node of part) for (const edge of touching.get(node)) part.add(edge.from).add(edge.to);
    for (const node of part) waiting.delete(node);
    top = placeConnected([...part], edges.filter((edge) => part.has(edge.from)), top);
  }
  const right = () => Math.max(0, ...nodes.map((node) => node.x + node.width || 0));
  const room = Math.max(right(), 340);
  let x = MARGIN;
  for (const node of nodes.filter((node) => !touching.has(node))) {
    if (x > MARGIN && x + node.width > room) [x, top] = [MARGIN, top + ROW];
    Object.assign(node, { x, y: top + ROW / 2 });
    x += node.width + LANE;
  }
  return [right() + MARGIN, Math.max(0, ...nodes.map((node) => node.y), top - ROW) + ROW / 2 + MARGIN];
}

function pathOf({ stops }) {
  const bends = stops.slice(1).map((stop, at) => {
    const middle = stop.x - GUTTER / 2;
    return `C${middle},${stops[at].y} ${middle},${stop.y} ${stop.x},${stop.y}${stop.leadsTo ? `h${stop.width}` : ""}`;
  });
  return `M${stops[0].x + stops[0].width},${stops[0].y}${bends.join("")}`;
}
