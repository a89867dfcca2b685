terms:
  - id: shop:metric.average_time
    kind: metric
    name: Average time
mappings:
  - id: shop:metric.average_time:sql
    term: shop:metric.average_time
    source: shop
    table: cs_tkt
    expression: AVG(res_hrs)
    evidence: ['shop:metric.average_time:runs']
evidence:
  - id: shop:metric.average_time:runs
    source: shop
    query: SELECT AVG(res_hrs) FROM cs_tkt
    expect: {runs: true}
