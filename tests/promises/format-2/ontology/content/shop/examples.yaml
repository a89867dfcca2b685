version: 2
evidence:
  - id: shop:example.q63b2d9b9bf
    kind: example
    source: shop
    question: What is the total turnover of orders over 11?
    query: SELECT SUM(c8) FROM orders WHERE c8 > 11
  - id: shop:example.q14d26dd210
    kind: example
    source: shop
    question: What is the total turnover of orders over 12?
    query: SELECT SUM(c8) FROM orders WHERE c8 > 12
  - id: shop:example.qef118a6f97
    kind: example
    source: shop
    question: What is the total turnover of orders over 13?
    query: SELECT SUM(c8) FROM orders WHERE c8 > 13
  - id: shop:example.qc09775c42c
    kind: example
    source: shop
    question: What is the total freight of orders over 11?
    query: SELECT SUM(c9) FROM orders WHERE c9 > 11
  - id: shop:example.qe6b5691b8a
    kind: example
    source: shop
    question: What is the total freight of orders over 12?
    query: SELECT SUM(c9) FROM orders WHERE c9 > 12
  - id: shop:example.q8dec923d37
    kind: example
    source: shop
    question: What is the total freight of orders over 13?
    query: SELECT SUM(c9) FROM orders WHERE c9 > 13
