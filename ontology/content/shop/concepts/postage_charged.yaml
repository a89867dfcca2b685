terms:
  - id: shop:metric.postage_charged
    kind: metric
    name: Postage charged
    aliases: [shipping income]
mappings:
  - id: shop:metric.postage_charged:sql
    term: shop:metric.postage_charged
    source: shop
    table: fact_rev
    expression: ROUND(SUM(frt_amt) / 100.0, 2)
    evidence: ['shop:metric.postage_charged:runs']
evidence:
  - id: shop:metric.postage_charged:runs
    source: shop
    query: SELECT ROUND(SUM(frt_amt) / 100.0, 2) FROM fact_rev
    expect: {runs: true}
