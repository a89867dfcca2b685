terms:
  - id: shop:filter.café
    kind: filter
    name: Café
mappings:
  - id: shop:filter.café:sql
    term: shop:filter.café
    source: shop
    table: dim_cust
    expression: seg_cd = 'CF'
    evidence: ['shop:filter.café:runs']
evidence:
  - id: shop:filter.café:runs
    source: shop
    query: SELECT 1 FROM dim_cust WHERE seg_cd = 'CF' LIMIT 1
    expect: {runs: true}
