terms:
  - id: shop:filter.card
    kind: filter
    name: Card
mappings:
  - id: shop:filter.card:sql
    term: shop:filter.card
    source: shop
    table: fact_rev
    expression: pay_mth = 'CC'
    evidence: ['shop:filter.card:runs']
evidence:
  - id: shop:filter.card:runs
    source: shop
    query: SELECT 1 FROM fact_rev WHERE pay_mth = 'CC' LIMIT 1
    expect: {runs: true}
