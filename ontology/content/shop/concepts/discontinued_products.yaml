terms:
  - id: shop:filter.discontinued_products
    kind: filter
    name: Discontinued products
mappings:
  - id: shop:filter.discontinued_products:sql
    term: shop:filter.discontinued_products
    source: shop
    table: dim_prod
    expression: eol = 1
    evidence: ['shop:filter.discontinued_products:runs']
evidence:
  - id: shop:filter.discontinued_products:runs
    source: shop
    query: SELECT 1 FROM dim_prod WHERE eol = 1 LIMIT 1
    expect: {runs: true}
