terms:
  - id: shop:metric.average_basket_value
    kind: metric
    name: Average basket value
mappings:
  - id: shop:metric.average_basket_value:sql
    term: shop:metric.average_basket_value
    source: shop
    table: fact_rev
    expression: ROUND(AVG(amt) / 100.0, 2)
    evidence: ['shop:metric.average_basket_value:runs']
evidence:
  - id: shop:metric.average_basket_value:runs
    source: shop
    query: SELECT ROUND(AVG(amt) / 100.0, 2) FROM fact_rev
    expect: {runs: true}
