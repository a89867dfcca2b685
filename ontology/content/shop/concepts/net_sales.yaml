terms:
  - id: shop:metric.net_sales
    kind: metric
    name: Net sales
mappings:
  - id: shop:metric.net_sales:sql
    term: shop:metric.net_sales
    source: shop
    table: fact_rev
    expression: ROUND(SUM(amt) / 100.0, 2)
    evidence: ['shop:metric.net_sales:runs']
evidence:
  - id: shop:metric.net_sales:runs
    source: shop
    query: SELECT ROUND(SUM(amt) / 100.0, 2) FROM fact_rev
    expect: {runs: true}
