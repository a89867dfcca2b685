// The rounds of each backbone: a list with its scores, and one round with its changes.
const VERDICTS = { accept: "accepted", reject: "rejected" };

function roundTags({ verdict, standing, stands, merged, proven, reverts, layer }) {
  const isUndone = verdict === "accept" && !stands;
  return [
    !isUndone && tag(VERDICTS[verdict] ?? verdict, verdict),
    standing && tag(standing, isUndone ? "reject" : merged ? "" : "warning"),
    stands && !proven && !reverts && tag("not proven", "warning"),
    tag(layer),
  ];
}

const scoreOf = ({ kind, before, after }) => kind && `${kind} ${percent(before)} → ${percent(after)}`;

// The score after each round. A point is filled if its round still stands.
function scoreChart({ name, rounds }) {
  const scored = rounds.filter((round) => round.kind);
  if (scored.length < 2) return null;
  const [width, height, first, last] = [420, 124, scored[0].round - 1, scored.at(-1).round];
  const x = (round) => 40 + ((round - first) / (last - first)) * (width - 52);
  const y = (score) => 8 + (1 - score) * (height - 30);
  const path = [[first, scored[0].before], ...scored.map((each) => [each.round, each.stands ? each.after : each.before])];
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Score by round of ${name}` },
    [0, 0.5, 1].map((score) => [
      svg("line", { x1: x(first), x2: x(last), y1: y(score), y2: y(score) }),
      svg("text", { x: x(first) - 6, y: y(score) + 4, "text-anchor": "end" }, `${score * 100}%`),
    ]),
    scored
      .filter(({ round }) => round % Math.ceil((last - first) / 12) === 0)
      .map(({ round }) => svg("text", { x: x(round), y: height - 4, "text-anchor": "middle" }, `${round}`)),
    svg("polyline", { points: path.map(([round, score]) => `${x(round)},${y(score)}`).join(" ") }),
    scored.map(({ round, after, stands }) => svg("circle", { class: stands ? "accept" : "", cx: x(round), cy: y(after), r: last > 60 ? 1.5 : 4 })),
  );
}

function drawBackbone(backbone) {
  const { name, branch, rounds, gain } = backbone;
  const waiting = rounds.filter((round) => round.stands && !round.merged).length;
  const gains = Object.entries(gain).map(([layer, part]) => `${layer} ${part < 0 ? "" : "+"}${(part * 100).toFixed(1)}`);
  const roundRow = (round) =>
    row({ backbone: name, round: round.round }, html("b", {}, `Round ${round.round} `), roundTags(round), html("p", {}, round.hypothesis), aside(scoreOf(round)));
  return html(
    "section",
    {},
    html("h3", {}, name),
    waiting > 0 && caution(`${count(waiting, "accepted round is", "accepted rounds are")} not merged, so the rest of this page lacks those changes. Run \`git merge ${branch}\`.`),
    scoreChart(backbone),
    quiet(`Points gained by layer, in the rounds that stand: ${gains.join(", ")}. For the score on unseen questions, run `, code("evo eval"), "."),
    paged([...rounds].reverse(), 30, roundRow),
  );
}

function roundsView() {
  return [title("Rounds"), data.backbones.length ? data.backbones.map(drawBackbone) : quiet(prose("No round yet. Run `evo evolve`."))];
}

function drawChange({ heading, gist, sql, lines = [], node }) {
  const place = terms.has(node) ? { term: node } : book.has(node) ? { rule: node } : queries.has(node) && { query: node };
  const drawLine = (line) => html("span", { class: line[0] === "+" ? "added" : "removed" }, `${line}\n`);
  const change = folded([gist ?? heading, " ", code(sql), gist && aside(heading)], () => [block(lines.map(drawLine)), place && link(place, "As it is now")]);
  change.className = "change";
  return change;
}

function roundView(backbone, round) {
  const { symptom, hypothesis, reason, questions, changes, more, withheld, commit } = round;
  const score = round.kind && `${scoreOf(round)} on ${count(questions, "question")}.`;
  const story = { Problem: symptom, Idea: hypothesis, Verdict: reason, Score: score };
  const isApplied = round.verdict === "accept";
  return [
    title(`Round ${round.round} of ${backbone.name}`),
    html("p", { class: "lede" }, roundTags(round)),
    Object.entries(story).map(([label, text]) => text && html("p", { class: "fact" }, html("span", { class: "quiet" }, `${label}: `), prose(text))),
    !round.meaning_tested && caution("The meaning of its SQL was not tested."),
    section(`${isApplied ? "Changes" : "Changes that it tried"} (${number(changes.length + more)})`, changes, drawChange, 40),
    more > 0 && quiet(`${count(more, "more change")} did not fit.`),
    withheld > 0 && quiet(`Left out: ${count(withheld, "change")} to hidden data, or to questions that are not served.`),
    commit && html("footer", { class: "quiet" }, "In full: ", code(`evo diff ${commit.slice(0, 8)}~ ${commit.slice(0, 8)}`)),
  ];
}
