terms:
  - id: shop:filter.offices
    kind: filter
    name: Offices
mappings:
  - id: shop:filter.offices:sql
    term: shop:filter.offices
    source: shop
    table: dim_cust
    expression: seg_cd = 'OF'
    evidence: ['shop:filter.offices:runs']
evidence:
  - id: shop:filter.offices:runs
    source: shop
    query: SELECT 1 FROM dim_cust WHERE seg_cd = 'OF' LIMIT 1
    expect: {runs: true}
