"""The reply of `browse`: a brief from which SQL can be written. Its data lists just what its text holds."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

import numpy as np

from evo.ontology.names import Table
from evo.ontology.nodes import ENFORCED
from evo.reply import Reply, ShownSql
from evo.search.choose import Choice
from evo.search.examples import Cover
from evo.search.index import NONE, ExampleCard, Index, RuleCard
from evo.search.listing import LIKELY_TABLE, PERHAPS, Listing, Offer, offers
from evo.search.matches import Found, Matches
from evo.search.narrow import MAX_TABLES, Probabilities, likeliest
from evo.search.term_fit import in_passages
from evo.sql.usage import Usage

# In characters. A brief stays within USUAL, unless its rules, its one best verified query
# or a question with many likely columns need more.
USUAL, RULES_END, LONGEST = 3000, 4000, 6000
SCHEMA_END = 2000  # The tables, joins, values and terms that ranking chose.
MORE_COLUMNS = 450  # For the other columns of the likeliest tables.
# After the rules and verified queries, the tables get the most of these three.
LIKELY = 0.05  # Room for all that is this likely.
SHORT = 2400  # Room up to this length.
PER_MISSING, FEW_MISSING = 4000, 0.7  # Room for each needed column that is probably not listed, beyond so few.
OWN_NOTES = 1200  # Left free for a person who has corrections or notes.
MAX_EXAMPLES, MAX_UNKNOWN = 5, 6
NOTHING = "Nothing matches. Try other words for it, or ask what is meant."
RULES = "Rules. [n/m]: n of the m team queries that it bears on follow it."
EXAMPLES = "Verified queries:"


@dataclass
class _Brief:
    index: Index
    listing: Listing
    unknown: list[str]
    in_full: bool = True  # With types, codes and definitions.
    rules: list[int] = field(default_factory=list)
    quoted: set[int] = field(default_factory=set)  # The rules that come with their passage.
    examples: list[int] = field(default_factory=list)

    def lines(self) -> list[str]:
        return [*self.schema_lines(), *self._rule_lines(), *self._example_lines()]

    @property
    def choice(self) -> Choice:
        return self.listing.choice

    @property
    def columns_with_codes(self) -> list[int]:
        return [column for column in self.choice.columns if self.in_full and self.index.codes_of(column)]

    def size(self) -> int:
        return sum(len(line) + 1 for line in self.lines())

    def limit(self, longest: int) -> int:
        """The size up to which the tables may grow it, without pushing a rule or a verified query out."""
        after_rules = sum(len(line) + 1 for line in self._example_lines())
        return min(longest, RULES_END + after_rules) if self.rules else longest

    def schema_lines(self) -> Iterator[str]:
        index, choice = self.index, self.choice
        for each in choice.ambiguous:
            ids = " and ".join(index.term_ids[term] for term in each.terms)
            yield f'Ambiguous: "{each.phrase}" fits {ids} about equally. Ask which is meant.'
        if self.unknown:
            quoted = ", ".join(f'"{word}"' for word in self.unknown)
            yield f"Nothing known fits {quoted}. If that is a term of the business, ask what it means."
        yield from self._table_lines()
        yield from _section("Joins:", [index.join_lines[join] for join in self.listing.joins])
        values = ("{} = '{}'".format(index.column(m.column), m.value.replace("'", "''")) for m in choice.values)
        yield from _section("Stored values:", list(values))
        told = {
            term for rule in self.rules for term in index.rules[rule]["terms"] if index.rules[rule]["kind"] == "word"
        }
        terms = [term for term in choice.hits if index.is_defined[term] and term not in told]
        # A filter that is no rule and has no definition only stands for a code, which the tables give already.
        terms = [
            t for t in terms if index.term_kinds[t] != "filter" or index.term_summaries[t] or t in index.rules_by_term
        ]
        yield from _section("Terms, for resolve:", [self._term_line(term) for term in terms])

    def _table_lines(self) -> Iterator[str]:
        index, choice = self.index, self.choice
        chosen: dict[int, list[int]] = {table: [] for table in self.listing.tables}
        for column in choice.columns:
            chosen.setdefault(index.column_table.item(column), []).append(column)
        hits = [term for term in choice.hits if self.in_full and index.term_summaries[term]]
        for source in dict.fromkeys(index.table_source.item(table) for table in chosen):
            yield f"Tables in {index.sources[source]} ({index.dialects[source]}), the likeliest first:"
            own = [table for table in chosen if index.table_source.item(table) == source]
            bare = [t for t in own if t not in choice.tables and not (chosen[t] or self.listing.more_columns[t])]
            for table in (table for table in own if table not in bare):
                in_full = chosen[table] if self.in_full else ()
                shown = sorted((*chosen[table], *self.listing.more_columns.get(table, ())), key=index.column_order.item)
                names = [index.column_cards[c] if c in in_full else index.column_labels[c] for c in shown]
                rest = index.widths.item(table) - len(names)
                if rest and names:
                    names.append(f"and {rest} more")
                listed = ", ".join(names)
                yield f"- {index.table_labels[table]}: {listed}" if listed else f"- {index.table_labels[table]}"
                for term in hits:
                    if index.term_table[term] == table:
                        yield f"  {index.term_summaries[term]}"
                    elif (column := index.term_column.item(term)) in chosen[table]:
                        yield f"  {index.column_labels[column]}: {index.term_summaries[term]}"
            if bare:
                yield PERHAPS + ", ".join(index.table_labels[table] for table in bare)

    def _term_line(self, term: int) -> str:
        index = self.index
        summary = f": {index.term_summaries[term]}" if self.in_full and index.term_summaries[term] else ""
        return f"{index.term_ids[term]} ({index.term_kinds[term]}) {' '.join(index.term_names[term].split())}{summary}"

    def _rule_lines(self) -> Iterator[str]:
        cards = [self.index.rules[rule] for rule in self.rules]
        in_joins = {id for join in self.listing.joins for id in self.index.join_rules[join]}
        with_a_rule = {conflict for card in cards for conflict in card["conflicts"]}
        lines = []
        for rule, card in zip(self.rules, cards):
            is_told = card["json"]["id"] in in_joins or any(card["json"]["text"].startswith(c) for c in with_a_rule)
            if not is_told:
                lines.append("\n  ".join([card["json"]["text"], *_remarks(card, rule in self.quoted)]))
        return _section(RULES if any("element" in card for card in cards) else "Rules:", lines)

    def _example_lines(self) -> Iterator[str]:
        return _section(EXAMPLES, [_example_line(self.index.examples[example]) for example in self.examples])


def brief(
    index: Index,
    matches: Matches,
    probabilities: Probabilities,
    choice: Choice,
    rules: Sequence[int],
    cover: Cover,
    spare: int,
    known: Collection[str] = (),
) -> Reply:
    """Write the brief. The schema comes first, then rules, verified queries and more of the schema, as there is room.

    `spare` characters are left free, up to OWN_NOTES. The `known` stems are not called unknown.
    """
    listing = Listing(index, probabilities, choice)
    if not (choice.hits or choice.columns or choice.tables):
        return Reply(NOTHING, _data(_Brief(index, listing, []), Usage(), matches, probabilities))
    draft = _Brief(index, listing, _unknown_words(index, matches, known))
    for shorter, in_full in _shorter(choice):
        listing.choice, draft.in_full = shorter, in_full
        if draft.size() <= SCHEMA_END:
            break
    if rules:
        _add_rules(draft, rules)
    cover.shown(element for rule in draft.rules for element in _shown_by(index.rules[rule]))
    offered = offers(index, probabilities)
    likely = set(likeliest(probabilities.tables, MAX_TABLES, LIKELY_TABLE))
    listing.add([offer for offer in offered if offer.table in likely and offer.join == NONE], MORE_COLUMNS)
    if draft.rules or index.examples:
        _add_examples(draft, cover, most=1)
        _add_passages(draft)
        _add_examples(draft, cover, most=MAX_EXAMPLES)
    _add_rest(draft, offered, LONGEST - spare)
    text, listed = "\n".join(draft.lines()) or NOTHING, _listed(draft)
    return Reply(text, _data(draft, listed, matches, probabilities), listed=listed, shown_sql=tuple(_shown_sql(draft)))


def _shorter(choice: Choice) -> Iterator[tuple[Choice, bool]]:
    """Ever shorter versions of what ranking chose, each with whether it is in full. Very long names need them."""
    yield choice, True
    yield choice, False
    for part, kept in (("hits", 3), ("values", 3), ("joins", 3), ("tables", 0), ("columns", 1)):
        while len(listed := getattr(choice, part)) > kept:
            choice = replace(choice, **{part: listed[:-1]})
            yield choice, False
    yield Choice([], {}, [], [], [], [], []), False


def _add_rules(draft: _Brief, rules: Sequence[int]) -> None:
    """Add rules in order while they fit. One that must be followed may make the brief longer than usual."""
    size = draft.size() + len(RULES)
    for rule in rules:
        card = draft.index.rules[rule]
        is_binding = card["kind"] in ENFORCED or any(t in draft.choice.hits for t in card["terms"])
        length = sum(len(text) + 3 for text in (card["json"]["text"], *card["conflicts"]))
        if size + length <= (RULES_END - MORE_COLUMNS if is_binding else USUAL - 800):
            draft.rules.append(rule)
            size += length


def _shown_by(card: RuleCard) -> list[int]:
    """The elements that no verified query need show any more, once this rule is printed."""
    return [*card["covers"], card["element"]] if "element" in card else card["covers"]


def _add_rest(draft: _Brief, offered: list[Offer], longest: int) -> None:
    """Spend what rules and verified queries have left. The more is probably missing, the longer the brief may grow."""
    listing, limit = draft.listing, draft.limit(longest)
    listing.add([offer for offer in offered if offer.probability >= LIKELY], limit - draft.size())
    size = draft.size()
    wanted = max(SHORT - size, int(PER_MISSING * (listing.missing() - FEW_MISSING)))
    if wanted > 0:
        listing.add(offered, min(wanted, limit - size))


def _add_passages(draft: _Brief) -> None:
    size = draft.size()
    for rule in draft.rules:
        passage = draft.index.rules[rule]["passage"]
        is_named = draft.index.rules[rule]["kind"] == "word" and size < RULES_END - 400
        if passage and (is_named or size + len(passage) < USUAL - 300):
            draft.quoted.add(rule)
            size += len(passage) + 3


def _add_examples(draft: _Brief, cover: Cover, most: int) -> None:
    size = draft.size()
    for example in cover.offers():
        if len(draft.examples) >= most:
            return
        length = len(_example_line(draft.index.examples[example])) + 3 + (0 if draft.examples else len(EXAMPLES) + 1)
        if example not in draft.examples and size + length <= (USUAL if draft.examples else LONGEST - OWN_NOTES):
            draft.examples.append(example)
            cover.take(example)
            size += length


def _example_line(card: ExampleCard) -> str:
    lacks = f"\n  Unlike the team's other queries, it lacks: {'; '.join(card['lacks'])}" if "lacks" in card else ""
    return f"{card['question']}\n  {card['sql']}{lacks}"


def _section(heading: str, items: list[str]) -> Iterator[str]:
    if items:
        yield heading
        yield from (f"- {item}" for item in items)


def _unknown_words(index: Index, matches: Matches, known: Collection[str]) -> list[str]:
    """The words of the question that are in no name, definition, stored value, document or past question."""
    valued = {word.stem for m in matches.mentions for word in matches.said[m.start : m.end]}
    guessed = {matches.asked[word].stem for found in (matches.labels, matches.sources) for word in found.word.tolist()}
    found = {*valued, *guessed, *known}
    unknown = [
        word.written[:40]
        for word, place in zip(matches.asked, matches.exact.tolist())
        if place == NONE and word.may_be_jargon and len(word.folded) > 2 and word.stem not in found
    ]
    return unknown[:MAX_UNKNOWN]


def _why(
    index: Index, matches: Matches, passages: Found, probabilities: Probabilities, choice: Choice, term: int
) -> str:
    """Why a term is a hit, in a few words."""

    def said(found: Found) -> list[int]:
        return sorted(set(found.word[found.thing == term].tolist())) if len(found.word) else []

    named = said(matches.labels)
    places = {
        "name": named,
        "definition": [w for w in said(matches.definitions) if w not in named],
        "text": said(passages),
    }
    reasons = [
        f"{place}: {' '.join(matches.asked[w].written for w in words[:6])}" for place, words in places.items() if words
    ]
    column, table = index.term_column.item(term), index.term_table.item(term)
    valued = (mention.column for mention in matches.mentions)
    if column != NONE and column in valued:
        reasons.append("stored value")
    if column != NONE and not reasons:
        reasons.append("used by similar verified queries")
    if table != NONE and not reasons:
        direct = np.concatenate((matches.values.thing, index.term_column[matches.labels.thing]))
        own = (
            c
            for c in choice.columns
            if index.column_table.item(c) == table and (probabilities.taught[c] or c in direct)
        )
        reasons.append(next((f"holds {index.column_names[c]}" for c in own), "related to the tables that match"))
    return "; ".join(reasons)


def _listed(draft: _Brief) -> Usage:
    index, choice = draft.index, draft.choice
    keys = [index.column(column) for join in draft.listing.joins for column in index.join_columns.at(join)]
    values = [(index.column(mention.column), mention.value) for mention in choice.values]
    for column in draft.columns_with_codes:
        values += zip(repeat(index.column(column)), index.codes_of(column))
    return Usage(
        tables=tuple(map(index.table, draft.listing.tables)),
        columns=index.columns(draft.listing.columns),
        joins=tuple((min(pair), max(pair)) for pair in zip(keys[::2], keys[1::2])),
        values=tuple(values),
    )


def _shown_sql(draft: _Brief) -> Iterator[ShownSql]:
    for rule in (draft.index.rules[rule] for rule in draft.rules):
        for sql, fields in rule["parts"]:
            table = Table(*fields) if fields else None
            yield ShownSql(table.source if table else rule["json"]["source"], sql, table=table)
    for example in (draft.index.examples[example] for example in draft.examples):
        yield ShownSql(example["source"], example["sql"], is_query=True)


def _data(draft: _Brief, listed: Usage, matches: Matches, probabilities: Probabilities) -> dict[str, Any]:
    index, choice, passages = draft.index, draft.choice, in_passages(draft.index, matches)[0]
    places = {table: table.as_json() for table in {column.table for column in listed.columns}}
    return {
        "hits": [
            {
                "id": index.term_ids[term],
                "kind": index.term_kinds[term],
                "name": index.term_names[term],
                "why": _why(index, matches, passages, probabilities, choice, term),
            }
            for term in choice.hits
        ],
        "columns": [places[table] | {"column": name} for table, name in listed.columns],
        "tables": [table.as_json() for table in listed.tables],
        "joins": [index.joins[join] for join in draft.listing.joins],
        "values": [index.column(mention.column).as_json() | {"value": mention.value} for mention in choice.values],
        "ambiguous": [
            {"phrase": each.phrase, "ids": [index.term_ids[term] for term in each.terms]} for each in choice.ambiguous
        ],
        "codes": [
            index.column(column).as_json() | {"codes": index.codes_of(column)} for column in draft.columns_with_codes
        ],
        "rules": [_rule_json(index.rules[rule], rule in draft.quoted) for rule in draft.rules],
        "examples": [index.examples[example] for example in draft.examples],
        "unknown_words": draft.unknown,
    }


def _rule_json(card: RuleCard, quoted: bool) -> dict[str, Any]:
    return card["json"] | {"remarks": _remarks(card, quoted)}


def _remarks(card: RuleCard, quoted: bool) -> list[str]:
    """What documents say of a rule: the passage that states it, if there is room, and any that contradict it."""
    return [card["passage"], *card["conflicts"]] if quoted else list(card["conflicts"])
