terms:
  - id: shop:metric.average_support_rating
    kind: metric
    name: Average support rating
    aliases: [average satisfaction]
mappings:
  - id: shop:metric.average_support_rating:sql
    term: shop:metric.average_support_rating
    source: shop
    table: cs_tkt
    expression: AVG(NULLIF(csat, 0))
    evidence: ['shop:metric.average_support_rating:runs']
evidence:
  - id: shop:metric.average_support_rating:runs
    source: shop
    query: SELECT AVG(NULLIF(csat, 0)) FROM cs_tkt
    expect: {runs: true}
