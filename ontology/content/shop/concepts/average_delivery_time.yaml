terms:
  - id: shop:metric.average_delivery_time
    kind: metric
    name: Average delivery time
    aliases: [average lead time]
mappings:
  - id: shop:metric.average_delivery_time:sql
    term: shop:metric.average_delivery_time
    source: shop
    table: fact_rev
    expression: AVG(dlv_days)
    evidence: ['shop:metric.average_delivery_time:runs']
evidence:
  - id: shop:metric.average_delivery_time:runs
    source: shop
    query: SELECT AVG(dlv_days) FROM fact_rev
    expect: {runs: true}
