terms:
  - id: shop:filter.mobile
    kind: filter
    name: Mobile
    aliases: [phones]
mappings:
  - id: shop:filter.mobile:sql
    term: shop:filter.mobile
    source: shop
    table: fact_rev
    expression: chnl = 'APP'
    evidence: ['shop:filter.mobile:runs']
evidence:
  - id: shop:filter.mobile:runs
    source: shop
    query: SELECT 1 FROM fact_rev WHERE chnl = 'APP' LIMIT 1
    expect: {runs: true}
