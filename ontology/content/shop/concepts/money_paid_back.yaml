terms:
  - id: shop:metric.money_paid_back
    kind: metric
    name: Money paid back
mappings:
  - id: shop:metric.money_paid_back:sql
    term: shop:metric.money_paid_back
    source: shop
    table: fact_rtn
    expression: ROUND(SUM(rfd_amt) / 100.0, 2)
    evidence: ['shop:metric.money_paid_back:runs']
evidence:
  - id: shop:metric.money_paid_back:runs
    source: shop
    query: SELECT ROUND(SUM(rfd_amt) / 100.0, 2) FROM fact_rtn
    expect: {runs: true}
