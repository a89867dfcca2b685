// Coverage and findings.
const findingsOn = grouped(data.findings, (finding) => finding.terms ?? []);
const alike = (findings) => [...grouped(findings, ({ severity, group }) => [`${severity} ${group}`]).values()];

// Findings that say the same, with all of their terms.
function drawSame(findings) {
  const ids = [...new Set(findings.flatMap((finding) => finding.terms ?? []))];
  const names = paged(ids, 8, (id) => html("span", { class: "named" }, termLink(id)));
  const [{ message, doubt, place }] = findings;
  return item(html("p", {}, prose(message)), doubt && quiet(doubt), quiet(names, findings.length === 1 && html("span", { class: "named" }, place)));
}

function drawAlike(findings) {
  const [{ severity, group }] = findings;
  const same = [...grouped(findings, (finding) => [finding.message]).values()];
  const heading = html("p", {}, tag(severity, severity), html("b", {}, group), findings.length > 1 && ` × ${number(findings.length)}`);
  return html("div", { class: "finding" }, heading, paged(same, 2, drawSame));
}

function findingsView() {
  return [
    title("Findings"),
    quiet(prose("From `evo check` and `evo show findings`. An observation is no rule, and a draft is not served.")),
    !data.checked && caution("The data was not read for this page, so no evidence was run."),
    data.findings.length ? paged(alike(data.findings), 30, drawAlike) : html("p", { class: "lede" }, "None."),
  ];
}

function bar(label, share) {
  const filled = html("i", { style: `width: ${share * 100}%` });
  return html("div", { class: "bar" }, html("p", {}, label, html("b", {}, percent(share))), html("div", {}, filled));
}

function drawUncovered({ question, lacks, tables }) {
  const leads = { term: "No term for", column: "No term for the column", join: "No join" };
  const gaps = [...grouped(lacks, (need) => [need.kind])].map(
    ([kind, needs]) => `${leads[kind]} ${needs.map(({ name }) => (kind === "term" ? `“${name}”` : name)).join(", ")}.`,
  );
  const where = tables.length ? ["It reads ", termLinks(tables)] : link({ q: question }, "Search for its words");
  return html("div", { class: "finding" }, html("p", {}, question), quiet(gaps.join(" ") || "Only everyday words lack a term.", " ", where));
}

function coverageView() {
  const { coverage } = data;
  if (!coverage) return [title("Coverage"), quiet("Not measured. It needs the data, and questions.")];
  return [
    title("Coverage"),
    quiet(`Whether the ontology has the words, columns and joins that ${count(coverage.questions, "question")} of the team need.`),
    bar("Questions covered in full", coverage.full),
    bar("Mean share of a question covered", coverage.mean),
    section(`Not covered in full (${number(coverage.lacking.length)})`, coverage.lacking, drawUncovered, 30),
    coverage.unlisted > 0 && html("footer", { class: "quiet" }, `Also not covered in full: ${count(coverage.unlisted, "question")} held out or not served, and so not listed.`),
  ];
}
