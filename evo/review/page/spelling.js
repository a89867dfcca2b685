// The stems that a typed word may stand for. The guesses and their weights are those of evo/search/spelling.py.
// The stems themselves come from Python, so here a word only has to be told from its ending.
const { related, weights: GUESS } = data.spelling;
const FILLER = new Set(data.spelling.filler);
const SCRIPTS = "[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\u0e00-\u0e7f]"; // Japanese, Chinese and Thai.
const UNSPACED = new RegExp(`^${SCRIPTS}`);
const RUN = new RegExp(`${SCRIPTS}+|(?:(?!${SCRIPTS})[\\p{L}\\p{N}\\p{M}])+`, "gu");
const HUMP = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)/g;
const STROKES = { ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe", ß: "ss" };
const INFLECTION = /^(e?s?|ed|ings?)$/;
const DERIVATION = /^(e|s|ed|ing|er|or|al|i|li|ion|at|it|iv|iz|ic|ment|ness|ful|ous|[ae]n[ct]|[ai]bl|ism){1,4}$/;

function fold(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  return bare.replace(/[øłđıæœß]/g, (letter) => STROKES[letter]).normalize("NFC");
}

// In a script without spaces, each pair of neighbouring characters is a word.
function wordsOf(text) {
  const pairs = (run) => Array.from({ length: Math.max(run.length - 1, 1) }, (_, at) => run.slice(at, at + 2));
  const said = (fold(text.replace(HUMP, " ")).match(RUN) ?? []).flatMap((run) => (UNSPACED.test(run) ? pairs(run) : run));
  const meant = said.filter((word) => !FILLER.has(word));
  return [...new Set(meant.length ? meant : said)];
}

function hasStem(word, stem) {
  if (word[0] !== stem[0]) return false;
  if (word === stem || word === `${stem}s`) return true;
  const spelt = word.replace(/y(?=$|ing)/, "i");
  const root = stem.endsWith("e") && !spelt.startsWith(stem) && spelt.includes("ing") ? stem.slice(0, -1) : stem;
  if (stem.length < 3 || !spelt.startsWith(root)) return false;
  const rest = spelt.slice(root.length);
  const ending = rest[0] === root.at(-1) && /^.(ed|ing)/.test(rest) ? rest.slice(1) : rest;
  // The stemmer leaves a short root its ending: an order is no `ord`.
  return INFLECTION.test(ending) || (root.length > 3 && DERIVATION.test(ending));
}

function isSubsequence(short, word) {
  let found = 0;
  for (const letter of word) if (letter === short[found]) found++;
  return found === short.length;
}

function isOneEditApart(one, other) {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  const [a, b] = [one.slice(at), other.slice(at)];
  const swapped = a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2);
  return swapped || a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1);
}

// `own` is the word's stem, and `isKnown` whether anything on the page has it.
function likeness(word, own, stem, isKnown) {
  if (UNSPACED.test(word)) return word.includes(stem) || stem.includes(word) ? GUESS.inside : 0;
  if (!/^\p{L}+$/u.test(word)) return 0;
  if (word.length > 3 && (stem.startsWith(own) || stem.endsWith(own))) return GUESS.inside;
  if (stem[0] !== word[0]) return 0;
  const tries = [word, word.slice(0, -1), word.slice(0, -2)].filter((text) => text.length >= 5);
  if (!isKnown && tries.some((text) => isOneEditApart(text, stem))) return GUESS.typo;
  const isContraction = /^(.[^aeiou\d]{2,4}|..[^aeiou\d]{2,3})$/.test(stem) && stem.length < word.length - 1;
  const shortens = (stem.length > 2 && word.startsWith(stem)) || (isContraction && isSubsequence(stem, word));
  const isVowelless = /^.[^aeiou]{2,3}$/.test(word);
  const lengthens = stem.startsWith(word) || (isVowelless && isSubsequence(word.replace(/y$/, ""), stem));
  return shortens || (!isKnown && lengthens) ? GUESS.shortened : 0;
}

// Each stem of the vocabulary that the word may stand for, with the weight of that guess.
function guesses(word, vocabulary) {
  const longest = (stems) => stems.filter((stem) => hasStem(word, stem)).sort((a, b) => b.length - a.length);
  const exact = longest(vocabulary);
  const [listed] = longest(Object.keys(related));
  const synonyms = new Map(Object.entries(listed ? related[listed] : {}));
  const own = exact[0] ?? listed ?? word.replace(/(ies|es|s|y)$/, "");
  const found = new Map();
  for (const stem of vocabulary) {
    const weight = synonyms.get(stem) ?? likeness(word, own, stem, exact.length > 0);
    if (weight) found.set(stem, weight);
  }
  for (const stem of exact) found.set(stem, 1);
  return found;
}
