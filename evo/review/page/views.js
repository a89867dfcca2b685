// The sections of the page, and the way between them. The address names the view, so Back works and a view can be shared.
const view = byId("view");
const box = byId("search");
const concepts = data.terms.filter((term) => !term.table && !term.column);
const allRounds = data.backbones.flatMap((backbone) => backbone.rounds);
const HEADINGS = { metric: "Metrics", measure: "Measures", filter: "Filters", dimension: "Dimensions", topic: "Topics" };
const TABS = {
  rules: ["Rules", book.size, bookView],
  terms: ["Terms", tables.length + concepts.length, termsView],
  queries: ["Queries", queries.size, queriesView],
  rounds: ["Rounds", allRounds.length, roundsView],
  coverage: ["Coverage", null, coverageView],
  findings: ["Findings", data.findings.length, findingsView],
};

function bookView() {
  const errors = data.findings.filter((finding) => finding.severity === "error").length;
  const waiting = allRounds.filter((round) => round.stands && !round.merged).length;
  const notice = (tab, text) => html("p", { class: "caution" }, link({ tab }, text));
  const none = "No rules are known yet. `evo evolve` mines accepted SQL, and `evo import sql LOG` a query log.";
  return [
    title("The rule book"),
    quiet(book.size ? "What a query must know to give the team's numbers. " : prose(none), [...book.values()].some((rule) => rule.support) && data.legend),
    errors > 0 && notice("findings", `The check found ${count(errors, "error")}.`),
    waiting > 0 && notice("rounds", `${count(waiting, "accepted round is", "accepted rounds are")} not merged.`),
    data.book.map(({ heading, rules }) => section(heading, rules, ruleRow)),
    !book.size && termRows("Tables", busiest),
  ];
}

function termsView() {
  const kinds = grouped(concepts, (term) => [HEADINGS[term.kind] ?? "Concepts"]);
  const listed = (heading) => section(heading, kinds.get(heading), termRow);
  const [metrics, ...others] = [...Object.values(HEADINGS), "Concepts"];
  const about = data.terms.length ? "A table lists its columns, and search finds them too." : prose("No terms yet. Run `evo probe`.");
  return [title("Terms"), quiet(about), listed(metrics), termRows("Tables", busiest), others.map(listed)];
}

function queriesView() {
  const about = queries.size ? "The team's questions, with the SQL that it accepted." : prose("None yet. `evo evolve` serves accepted SQL.");
  return [title("Verified queries"), quiet(about), paged(data.queries, 50, queryRow)];
}

function resultsView(text, hits) {
  const kinds = { term: ["Terms", termRow], rule: ["Rules", ruleRow], query: ["Verified queries", queryRow] };
  const found = Object.entries(kinds)
    .map(([type, [heading, draw]]) => ({ heading, draw, own: hits.filter((hit) => hit.type === type) }))
    .filter(({ own }) => own.length)
    .sort((a, b) => b.own[0].isWhole - a.own[0].isWhole)
    .map(({ heading, draw, own }) => section(`${heading} (${number(own.length)})`, own, (hit) => draw(hit.thing), 5));
  fill(byId("status"), count(hits.length, "result"));
  return [title(`“${text}”`), hits.length ? found : quiet("Nothing was found. Try another word, or look through the ", link({ tab: "terms" }, "terms"), ".")];
}

// The tab, the content and the tables to mark for an address.
function route(place) {
  const [term, rule, query] = [terms.get(place.get("term")), book.get(place.get("rule")), queries.get(place.get("query"))];
  const backbone = data.backbones.find(({ name }) => name === place.get("backbone"));
  const round = backbone?.rounds.find((each) => `${each.round}` === place.get("round"));
  if (term) return ["terms", termView(term), term.tables];
  if (rule) return ["rules", ruleView(rule), rule.tables];
  if (query) return ["queries", queryView(query), query.tables];
  if (round) return ["rounds", roundView(backbone, round)];
  const missing = ["term", "rule", "query", "round"].find((key) => place.has(key));
  if (missing) return [null, [title("Not found"), quiet(`This report has no ${missing} “${place.get(missing)}”.`)]];
  if (place.get("q")?.trim()) {
    const hits = search(place.get("q"));
    return [null, resultsView(place.get("q"), hits), (hits.find((hit) => hit.type === "term") ?? hits[0])?.thing.tables];
  }
  const tab = Object.hasOwn(TABS, place.get("tab")) ? place.get("tab") : "rules";
  return [tab, TABS[tab][2]()];
}

function drawTabs(current) {
  const tabs = Object.entries(TABS).map(([tab, [label, size]]) =>
    html("a", { href: address({ tab }), "aria-current": tab === current ? "page" : undefined }, label, size > 0 && html("small", {}, number(size))),
  );
  fill(byId("tabs"), tabs);
}

const currentPlace = () => new URLSearchParams(location.hash.slice(1));

function show(place) {
  const [tab, content, marked] = route(place);
  if (box.value !== (place.get("q") ?? "")) box.value = place.get("q") ?? "";
  drawTabs(tab);
  fill(view, content);
  showMap(marked ?? []);
  document.title = `${view.querySelector("h2").textContent}: ${data.name}`;
  scrollTo(0, history.state?.scrolled ?? 0);
}

// Back returns to the same place in a long list.
history.scrollRestoration = "manual";
addEventListener("click", (event) => event.target.closest("a") && history.replaceState({ scrolled: scrollY }, ""));

// A search is one step of the history, however many keys it took.
box.addEventListener("input", () => {
  const step = currentPlace().has("q") ? "replaceState" : "pushState";
  history[step](null, "", address({ q: box.value }));
  show(currentPlace());
});

// `/` goes to the search, Enter there opens the first result, and the arrows walk the results.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const stops = [box, ...view.querySelectorAll(".row, .more")];
  const at = stops.indexOf(document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if ((event.key === "/" || event.key === "Escape") && at !== 0) {
    box.focus();
    box.select();
  } else if (event.key === "Enter" && at === 0 && box.value.trim()) stops[1]?.click();
  else if (step && at >= 0) stops[at + step]?.focus();
  else return;
  event.preventDefault();
});

addEventListener("hashchange", () => {
  show(currentPlace());
  view.querySelector("h2").focus({ preventScroll: true });
});

fill(byId("name"), data.name);
fill(byId("sources"), `The ontology of ${data.sources.join(", ")}`, data.commit && `, at ${data.commit}`);
show(currentPlace());
