// Terms, rules and verified queries: each as a row of a list, and in full.
const constraints = new Map(Object.entries(data.constraints));
const evidence = new Map(Object.entries(data.evidence));
const termsOn = grouped(data.terms, (term) => (term.table ? [] : (term.tables ?? [])));
const partOf = grouped(data.terms, (term) => term.parts ?? []);
const kindOf = (term) => (term.table ? "table" : term.column ? "column" : term.kind);
const kindTag = (term) => tag(kindOf(term), kindOf(term));
const row = (place, ...children) => html("a", { class: "row", href: address(place) }, children);
const aside = (text) => text && html("span", { class: "aside" }, text);
const plain = (text) => fold(text).replace(/[^\p{L}\p{N}]/gu, "");

// What a term is called besides the name that is shown.
function otherNames(term) {
  return [...(plain(nameOf(term)).endsWith(plain(term.name)) ? [] : [term.name]), ...(term.aliases ?? [])];
}

function termRow(term, name = nameOf(term)) {
  const columns = term.table && count((termsOn.get(term.id) ?? []).filter((each) => each.column).length, "column");
  const about = [otherNames(term).join(", "), term.definition ?? book.get(term.id)?.sql].filter(Boolean).join(" · ");
  const notes = [term.type, columns, joinCount(term) > 0 && count(joinCount(term), "join")].filter(Boolean).join(" · ");
  const graveness = findingsOn.get(term.id)?.[0].severity;
  const tags = [name === nameOf(term) && kindTag(term), graveness && graveness !== "info" && tag(graveness, graveness)];
  return row({ term: term.id }, html("b", {}, name), " ", tags, html("span", { class: "quiet" }, notes), aside(about));
}

function ruleLine({ lead, sql, more, support }) {
  return [`${lead} `, code(sql), more, " ", support && html("span", { class: "quiet" }, support)];
}

function ruleRow(rule) {
  const place = terms.has(rule.id) ? { term: rule.id } : { rule: rule.id };
  const remarks = [rule.doubt, ...(rule.conflicts ?? [])].filter(Boolean);
  const quote = rule.passage && html("blockquote", {}, rule.passage);
  return row(place, rule.doubt && tag("draft", "draft"), ruleLine(rule), quote, remarks.map((text) => html("span", { class: "caution" }, text)));
}

const queryRow = (query) => row({ query: query.id }, query.question, aside(query.tables?.map((id) => terms.get(id).table).join(", ")));

function drawConstraint(id) {
  const { label, about, when, binding, text, sql, over } = constraints.get(id);
  const words = [about && [termLinks(about), ": "], prose(text), when && ` For ${when} queries.`, book.has(id) && [" ", link({ rule: id }, "More")]];
  return item(html("p", {}, tag(label, binding ? "warning" : ""), words), sql && html("p", {}, over && `On ${over}: `, code(sql)));
}

function drawEvidence(id) {
  const { query, expect, observed } = evidence.get(id);
  return item(block(query), expect && quiet(`Expected: ${expect}`), observed && quiet(`Observed: ${observed}`));
}

// A join reads from this term's side, and a table that joins itself is on both.
function joinsOf(term) {
  return (joinsAt.get(term.id) ?? []).flatMap((join) =>
    [join.ends, [...join.ends].reverse()]
      .filter(([near]) => near.table === term.id || near.columns?.includes(term.id))
      .map(([near, far]) => ({ ...join, near, far })),
  );
}

function drawJoin({ sql, note, near, far }) {
  const repeats = near.repeats && near.table !== far.table && `It repeats rows of ${near.name}: sum their columns before joining.`;
  const heading = html("p", {}, tag(near.cardinality), far.table ? termLink(far.table) : far.name);
  return item(heading, html("p", {}, code(sql)), note && quiet(note), repeats && quiet(repeats));
}

// A line of `resolve`, such as "All values: 'paid', 'void'".
function drawFact(text) {
  const [, label, value] = text.match(/^(.*?): (.*)$/s) ?? [];
  return label ? html("p", { class: "fact" }, html("span", { class: "quiet" }, `${label} `), code(value)) : html("p", {}, text);
}

function drawMetric({ id, metric }) {
  const name = /^[\w.:][\w.:-]*$/.test(id) ? id : `'${id.replaceAll("'", "'\\''")}'`;
  const command = code(`evo metric ${name}${metric.by ? ` --by ${metric.by}` : ""}`);
  const body = metric.refusal
    ? [caution(metric.refusal), quiet("So this page has no query for it. Try ", command)]
    : [copyable(metric.sql), metric.warnings?.map(caution), quiet(`In ${metric.source}, with every required filter, as `, command, " runs it.")];
  return html("section", {}, html("h3", {}, "Query"), body);
}

const documents = (rule) => [caution(rule.doubt), rule.passage && html("blockquote", {}, rule.passage), rule.conflicts?.map(caution)];
const termRows = (heading, ids) => section(heading, ids?.map((id) => terms.get(id)), termRow);
const queryRows = (heading, ids) => section(heading, ids?.map((id) => queries.get(id)), queryRow, 5);

function termView(term) {
  const own = termsOn.get(term.id) ?? [];
  const columns = own.filter((each) => each.column);
  const joins = joinsOf(term);
  const proof = [...new Set([...(term.evidence ?? []), ...joins.flatMap((join) => join.evidence)])];
  const rule = book.get(term.id);
  const found = [term, ...columns].flatMap((each) => findingsOn.get(each.id) ?? []);
  const grave = findingsOn.get(term.id)?.filter(({ severity }) => severity === "error" || severity === "warning");
  const facts = [...(term.formula ? [`Formula: ${term.formula}`] : []), ...(term.facts ?? [])];
  return [
    title(nameOf(term)),
    html("p", { class: "lede" }, kindTag(term), otherNames(term).length > 0 && `Also called ${otherNames(term).join(", ")}`),
    term.definition && html("p", { class: "lede" }, term.definition),
    grave && paged(grave, 3, (finding) => caution(finding.message)),
    rule && documents(rule),
    term.metric && drawMetric(term),
    section(term.metric ? "Definition, without its filters" : "Definition", facts, drawFact),
    term.notes?.map((text) => html("p", { class: "lede quiet" }, text)),
    section("Rules", term.rules, drawConstraint),
    section("Findings", alike([...new Set(found)].filter((finding) => !grave?.includes(finding))), drawAlike, 5),
    termRows(term.formula ? "Made from" : "Members", term.parts),
    section("Joins", joins, drawJoin, 12),
    section("Columns", columns, (column) => termRow(column, column.column), 60),
    section("Metrics and filters", own.filter((each) => !each.column), termRow),
    section("Used by", partOf.get(term.id), termRow),
    termRows("Related", term.related),
    !term.table && termRows("Tables", term.tables),
    queryRows("Verified queries", rule?.queries ?? queriesOn.get(term.id)?.map((query) => query.id)),
    proof.length > 0 && folded(`Evidence (${proof.length})`, () => paged(proof, 20, drawEvidence)),
    html("footer", { class: "quiet" }, `${term.id}, in ${term.place}`),
  ];
}

function ruleView(rule) {
  return [
    title(rule.heading),
    html("p", { class: "lede" }, ruleLine(rule)),
    rule.support && quiet(data.legend),
    documents(rule),
    termRows("It is about", [...new Set([...(rule.terms ?? []), ...(rule.tables ?? [])])]),
    queryRows("Verified queries that show it", rule.queries),
    html("footer", { class: "quiet" }, `${rule.id}, in ${rule.place}`),
  ];
}

function queryView(query) {
  return [
    title(query.question),
    html("p", { class: "lede" }, tag("verified query", "accept"), `In ${query.source}`),
    copyable(query.sql),
    section("It does not follow", query.lacks?.filter((id) => constraints.has(id)), drawConstraint),
    section("Rules that it shows", [...book.values()].filter((rule) => rule.queries?.includes(query.id)), ruleRow),
    termRows("Tables", query.tables),
  ];
}
