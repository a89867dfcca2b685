terms:
  - id: shop:filter.through_marketplaces
    kind: filter
    name: Through marketplaces
mappings:
  - id: shop:filter.through_marketplaces:sql
    term: shop:filter.through_marketplaces
    source: shop
    table: fact_rev
    expression: chnl = 'MKT'
    evidence: ['shop:filter.through_marketplaces:runs']
evidence:
  - id: shop:filter.through_marketplaces:runs
    source: shop
    query: SELECT 1 FROM fact_rev WHERE chnl = 'MKT' LIMIT 1
    expect: {runs: true}
