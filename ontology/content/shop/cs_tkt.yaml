terms:
  - id: shop.cs_tkt
    kind: entity
    name: Cs tkt
  - id: shop.cs_tkt.id
    kind: dimension
    name: ID
  - id: shop.cs_tkt.cust_id
    kind: dimension
    name: Cust ID
  - id: shop.cs_tkt.opn_dt
    kind: dimension
    name: Opn dt
  - id: shop.cs_tkt.pri
    kind: dimension
    name: Pri
  - id: shop.cs_tkt.csat
    kind: measure
    name: Csat
  - id: shop.cs_tkt.res_hrs
    kind: measure
    name: Res hrs
mappings:
  - id: shop.cs_tkt:table
    term: shop.cs_tkt
    source: shop
    table: cs_tkt
    evidence: ['shop.cs_tkt:columns']
  - id: shop.cs_tkt.id:column
    term: shop.cs_tkt.id
    source: shop
    table: cs_tkt
    column: id
    type: INTEGER
    evidence: ['shop.cs_tkt:columns']
  - id: shop.cs_tkt.cust_id:column
    term: shop.cs_tkt.cust_id
    source: shop
    table: cs_tkt
    column: cust_id
    type: INTEGER
    evidence: ['shop.cs_tkt:columns']
  - id: shop.cs_tkt.opn_dt:column
    term: shop.cs_tkt.opn_dt
    source: shop
    table: cs_tkt
    column: opn_dt
    type: DATE
    evidence: ['shop.cs_tkt:columns']
  - id: shop.cs_tkt.pri:column
    term: shop.cs_tkt.pri
    source: shop
    table: cs_tkt
    column: pri
    type: TEXT
    evidence: ['shop.cs_tkt:columns', 'shop.cs_tkt.pri:codes']
  - id: shop.cs_tkt.csat:column
    term: shop.cs_tkt.csat
    source: shop
    table: cs_tkt
    column: csat
    type: INTEGER
    evidence: ['shop.cs_tkt:columns']
  - id: shop.cs_tkt.res_hrs:column
    term: shop.cs_tkt.res_hrs
    source: shop
    table: cs_tkt
    column: res_hrs
    type: REAL
    evidence: ['shop.cs_tkt:columns']
constraints:
  - id: shop.cs_tkt:grain
    kind: grain
    applies_to: [shop.cs_tkt]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.cs_tkt:unique']
  - id: shop.cs_tkt.opn_dt:range
    kind: values
    applies_to: [shop.cs_tkt.opn_dt]
    statement: Its dates start in 2024.
    evidence: ['shop.cs_tkt.opn_dt:range.seen']
  - id: shop.cs_tkt.res_hrs:unit
    kind: unit
    applies_to: [shop.cs_tkt.res_hrs]
    statement: In hours, by its name.
    evidence: ['shop.cs_tkt:columns']
relations:
  - id: shop.cs_tkt.cust_id:join.dim_cust.id
    type: association
    from: shop.cs_tkt
    to: shop.dim_cust
    join: {from_columns: [cust_id], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.cs_tkt.cust_id:matches.dim_cust.id']
evidence:
  - id: shop.cs_tkt:columns
    source: shop
    query: SELECT t.id, t.cust_id, t.opn_dt, t.pri, t.csat, t.res_hrs FROM cs_tkt t LIMIT 1
    expect: {runs: true}
  - id: shop.cs_tkt:unique
    source: shop
    query: SELECT t.id FROM cs_tkt t
    expect: {unique: true}
  - id: shop.cs_tkt.pri:codes
    source: shop
    query: SELECT t.pri, COUNT(*) FROM cs_tkt t GROUP BY 1
    expect: {codes: [P1, P2, P3]}
    observed: {P3: 358, P2: 190, P1: 52}
  - id: shop.cs_tkt.opn_dt:range.seen
    source: shop
    query: SELECT MIN(t.opn_dt) AS starts, MAX(t.opn_dt) AS reaches FROM cs_tkt t
    expect: {runs: true}
    observed: {starts: '2024-01-01', reaches: '2025-12-30'}
  - id: shop.cs_tkt.cust_id:matches.dim_cust.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM cs_tkt f LEFT JOIN (SELECT DISTINCT t.id FROM dim_cust t) t ON f.cust_id = t.id WHERE f.cust_id IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
