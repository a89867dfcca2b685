terms:
  - id: shop:metric.sold
    kind: metric
    name: Sold
mappings:
  - id: shop:metric.sold:sql
    term: shop:metric.sold
    source: shop
    table: fact_ln
    expression: SUM(qty)
    evidence: ['shop:metric.sold:runs']
evidence:
  - id: shop:metric.sold:runs
    source: shop
    query: SELECT SUM(qty) FROM fact_ln
    expect: {runs: true}
