questions:
  - id: q63b2d9b9bf
    question: What is the total turnover of orders over 11?
    source: shop
    sql: SELECT SUM(c8) FROM orders WHERE c8 > 11
    split: build
  - id: q14d26dd210
    question: What is the total turnover of orders over 12?
    source: shop
    sql: SELECT SUM(c8) FROM orders WHERE c8 > 12
    split: build
  - id: qef118a6f97
    question: What is the total turnover of orders over 13?
    source: shop
    sql: SELECT SUM(c8) FROM orders WHERE c8 > 13
    split: build
  - id: qb69499703f
    question: What is the total turnover of orders over 14?
    source: shop
    sql: SELECT SUM(c8) FROM orders WHERE c8 > 14
    split: gate
  - id: q327b54975d
    question: What is the total turnover of orders over 15?
    source: shop
    sql: SELECT SUM(c8) FROM orders WHERE c8 > 15
    split: gate
  - id: q9dde2e2233
    question: What is the total turnover of orders over 16?
    source: shop
    sql: SELECT SUM(c8) FROM orders WHERE c8 > 16
    split: test
  - id: qc09775c42c
    question: What is the total freight of orders over 11?
    source: shop
    sql: SELECT SUM(c9) FROM orders WHERE c9 > 11
    split: build
  - id: qe6b5691b8a
    question: What is the total freight of orders over 12?
    source: shop
    sql: SELECT SUM(c9) FROM orders WHERE c9 > 12
    split: build
  - id: q8dec923d37
    question: What is the total freight of orders over 13?
    source: shop
    sql: SELECT SUM(c9) FROM orders WHERE c9 > 13
    split: build
  - id: qc6b91d6045
    question: What is the total freight of orders over 14?
    source: shop
    sql: SELECT SUM(c9) FROM orders WHERE c9 > 14
    split: gate
  - id: q3cea3603f8
    question: What is the total freight of orders over 15?
    source: shop
    sql: SELECT SUM(c9) FROM orders WHERE c9 > 15
    split: gate
  - id: qf8ec7c49fa
    question: What is the total freight of orders over 16?
    source: shop
    sql: SELECT SUM(c9) FROM orders WHERE c9 > 16
    split: test
  - id: void
    question: How many orders are void?
    source: shop
    answer: '4'
    hint: See the status.
    split: test
  - id: refunds
    question: What happens to a void order?
    source: shop
    checklist: [It is refunded in full.]
    split: test
