// Ranks terms, rules and verified queries. Each has `labels`, the stems of its names, and `words`, those of its text.
const TEXT = 0.35; // What a match in the text weighs, where one with a whole name weighs 1.
const OWNER = 0.3; // And one with the name of a column's table, beside a match of the column's own.
const COLUMN = 0.7; // Columns are many, and seldom what a single word asks for.
const PRECEDENTS = 3;
let index;

function buildIndex() {
  const rules = [...book.values()].filter((rule) => !terms.has(rule.id));
  const things = { term: data.terms, rule: rules, query: data.queries };
  const entries = Object.entries(things).flatMap(([type, own]) =>
    own.map((thing) => {
      const words = [thing.words, type === "term" && book.get(thing.id)?.words].filter(Boolean).join(" ");
      return { type, thing, labels: (thing.labels ?? []).map((label) => label.split(" ")), words: words.split(" ") };
    }),
  );
  const holding = grouped(entries, (entry) => [...entry.labels.flat(), ...entry.words].filter(Boolean));
  const ofTable = new Map(entries.filter((entry) => entry.thing.table).map((entry) => [entry.thing.id, entry]));
  return { holding, ofTable, vocabulary: [...holding.keys()] };
}

// A match is as strong as the share of the name that was typed: "name" fits `name` better than `song_name`.
function strength(entry, guess, typed) {
  const best = (stems) => stems.reduce((most, stem) => Math.max(most, guess.get(stem) ?? 0), 0);
  const share = (label) => label.filter((stem) => typed.has(stem)).length / label.length;
  return Math.max(best(entry.words) * TEXT, ...entry.labels.map((label) => best(label) * (0.5 + share(label) / 2)));
}

const byFit = (a, b) => b.isWhole - a.isWhole || b.score - a.score || byUse(a.thing, b.thing);

// A word that only the team's questions hold leads to the tables that answered them.
function tablesOfQueries(hits) {
  const found = new Set(hits.map((hit) => hit.thing.id));
  const nearest = hits.filter((hit) => hit.type === "query").slice(0, PRECEDENTS);
  return [...grouped(nearest, (hit) => hit.thing.tables ?? [])]
    .filter(([id]) => !found.has(id))
    .map(([id, own]) => ({ type: "term", thing: terms.get(id), score: own[0].score * OWNER, isWhole: false }));
}

// The matches, best first. Those that match every word come before those that match only some.
function search(text) {
  index ??= buildIndex();
  const asked = wordsOf(text).slice(0, 20);
  const guessed = asked.map((word) => guesses(word, index.vocabulary));
  asked.slice(1).forEach((word, at) => {
    for (const stem of index.vocabulary.filter((stem) => stem.length > asked[at].length + 1 && hasStem(asked[at] + word, stem))) {
      guessed[at].set(stem, 1);
      guessed[at + 1].set(stem, 1);
    }
  });
  const typed = new Set(guessed.flatMap((guess) => [...guess.keys()]));
  const whole = fold(text.trim());
  const hits = [...new Set([...typed].flatMap((stem) => index.holding.get(stem)))].map((entry) => {
    const { type, thing } = entry;
    const owner = thing.column && index.ofTable.get(thing.tables?.[0]);
    const parts = guessed.map((guess) => strength(entry, guess, typed) || (owner ? strength(owner, guess, typed) * OWNER : 0));
    const isNamed = type === "term" && [thing.id, thing.name, nameOf(thing)].some((name) => fold(name) === whole);
    const score = (parts.reduce((sum, part) => sum + part, 0) + (isNamed ? 0.4 : 0)) * (thing.column ? COLUMN : 1);
    return { type, thing, score, isWhole: parts.every(Boolean) };
  });
  return [...hits.sort(byFit), ...tablesOfQueries(hits)].sort(byFit);
}
