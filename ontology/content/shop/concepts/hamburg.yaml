terms:
  - id: shop:filter.hamburg
    kind: filter
    name: Hamburg
mappings:
  - id: shop:filter.hamburg:sql
    term: shop:filter.hamburg
    source: shop
    table: inv_pos
    expression: whs = 'HAM'
    evidence: ['shop:filter.hamburg:runs']
evidence:
  - id: shop:filter.hamburg:runs
    source: shop
    query: SELECT 1 FROM inv_pos WHERE whs = 'HAM' LIMIT 1
    expect: {runs: true}
