terms:
  - id: shop.orders
    kind: entity
    name: Orders
  - id: shop.orders.id
    kind: dimension
    name: ID
  - id: shop.orders.buyer_id
    kind: dimension
    name: Buyer ID
  - id: shop.orders.placed
    kind: dimension
    name: Placed
  - id: shop.orders.status
    kind: dimension
    name: Status
  - id: shop.orders.c1
    kind: measure
    name: C1
  - id: shop.orders.c3
    kind: measure
    name: C3
  - id: shop.orders.c4
    kind: measure
    name: C4
  - id: shop.orders.c5
    kind: measure
    name: C5
  - id: shop.orders.c6
    kind: measure
    name: C6
  - id: shop.orders.c7
    kind: measure
    name: C7
  - id: shop.orders.c8
    kind: measure
    name: C8
  - id: shop.orders.c9
    kind: measure
    name: C9
  - id: shop.orders.c10
    kind: measure
    name: C10
  - id: shop.orders.c11
    kind: measure
    name: C11
  - id: shop.orders.c12
    kind: measure
    name: C12
  - id: shop.orders.c13
    kind: measure
    name: C13
  - id: shop.orders.c14
    kind: measure
    name: C14
mappings:
  - id: shop.orders:table
    term: shop.orders
    source: shop
    table: orders
    evidence: ['shop.orders:columns']
  - id: shop.orders.id:column
    term: shop.orders.id
    source: shop
    table: orders
    column: id
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.buyer_id:column
    term: shop.orders.buyer_id
    source: shop
    table: orders
    column: buyer_id
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.placed:column
    term: shop.orders.placed
    source: shop
    table: orders
    column: placed
    type: DATE
    evidence: ['shop.orders:columns']
  - id: shop.orders.status:column
    term: shop.orders.status
    source: shop
    table: orders
    column: status
    type: VARCHAR
    evidence: ['shop.orders:columns', 'shop.orders.status:codes']
  - id: shop.orders.c1:column
    term: shop.orders.c1
    source: shop
    table: orders
    column: c1
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c3:column
    term: shop.orders.c3
    source: shop
    table: orders
    column: c3
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c4:column
    term: shop.orders.c4
    source: shop
    table: orders
    column: c4
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c5:column
    term: shop.orders.c5
    source: shop
    table: orders
    column: c5
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c6:column
    term: shop.orders.c6
    source: shop
    table: orders
    column: c6
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c7:column
    term: shop.orders.c7
    source: shop
    table: orders
    column: c7
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c8:column
    term: shop.orders.c8
    source: shop
    table: orders
    column: c8
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c9:column
    term: shop.orders.c9
    source: shop
    table: orders
    column: c9
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c10:column
    term: shop.orders.c10
    source: shop
    table: orders
    column: c10
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c11:column
    term: shop.orders.c11
    source: shop
    table: orders
    column: c11
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c12:column
    term: shop.orders.c12
    source: shop
    table: orders
    column: c12
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c13:column
    term: shop.orders.c13
    source: shop
    table: orders
    column: c13
    type: BIGINT
    evidence: ['shop.orders:columns']
  - id: shop.orders.c14:column
    term: shop.orders.c14
    source: shop
    table: orders
    column: c14
    type: BIGINT
    evidence: ['shop.orders:columns']
constraints:
  - id: shop.orders:grain
    kind: grain
    applies_to: [shop.orders]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.orders:unique']
  - id: shop.orders.placed:range
    kind: values
    applies_to: [shop.orders.placed]
    statement: Its dates start in 2024.
    evidence: ['shop.orders.placed:range.seen']
relations:
  - id: shop.orders.buyer_id:join.buyers.id
    type: association
    from: shop.orders
    to: shop.buyers
    join: {from_columns: [buyer_id], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.orders.buyer_id:matches.buyers.id']
evidence:
  - id: shop.orders:columns
    source: shop
    query: SELECT t.id, t.buyer_id, t.placed, t.status, t.c1, t.c3, t.c4, t.c5, t.c6, t.c7, t.c8, t.c9, t.c10, t.c11, t.c12, t.c13, t.c14 FROM orders t LIMIT 1
    expect: {runs: true}
  - id: shop.orders:unique
    source: shop
    query: SELECT t.id FROM orders t
    expect: {unique: true}
  - id: shop.orders.status:codes
    source: shop
    query: SELECT t.status, COUNT(*) FROM orders t GROUP BY 1
    expect: {codes: [paid, void]}
    observed: {paid: 20, void: 4}
  - id: shop.orders.placed:range.seen
    source: shop
    query: SELECT MIN(t.placed) AS starts, MAX(t.placed) AS reaches FROM orders t
    expect: {runs: true}
    observed: {starts: '2024-01-10', reaches: '2024-12-10'}
  - id: shop.orders.buyer_id:matches.buyers.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM orders f LEFT JOIN (SELECT DISTINCT t.id FROM buyers t) t ON f.buyer_id = t.id WHERE f.buyer_id IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
