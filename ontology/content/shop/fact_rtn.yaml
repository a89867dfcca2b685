terms:
  - id: shop.fact_rtn
    kind: entity
    name: Fact rtn
  - id: shop.fact_rtn.id
    kind: dimension
    name: ID
  - id: shop.fact_rtn.rev_id
    kind: dimension
    name: Rev ID
  - id: shop.fact_rtn.rtn_dt
    kind: dimension
    name: Rtn dt
  - id: shop.fact_rtn.rsn_cd
    kind: dimension
    name: Rsn cd
  - id: shop.fact_rtn.rfd_amt
    kind: measure
    name: Rfd amt
mappings:
  - id: shop.fact_rtn:table
    term: shop.fact_rtn
    source: shop
    table: fact_rtn
    evidence: ['shop.fact_rtn:columns']
  - id: shop.fact_rtn.id:column
    term: shop.fact_rtn.id
    source: shop
    table: fact_rtn
    column: id
    type: INTEGER
    evidence: ['shop.fact_rtn:columns']
  - id: shop.fact_rtn.rev_id:column
    term: shop.fact_rtn.rev_id
    source: shop
    table: fact_rtn
    column: rev_id
    type: INTEGER
    evidence: ['shop.fact_rtn:columns']
  - id: shop.fact_rtn.rtn_dt:column
    term: shop.fact_rtn.rtn_dt
    source: shop
    table: fact_rtn
    column: rtn_dt
    type: DATE
    evidence: ['shop.fact_rtn:columns']
  - id: shop.fact_rtn.rsn_cd:column
    term: shop.fact_rtn.rsn_cd
    source: shop
    table: fact_rtn
    column: rsn_cd
    type: TEXT
    evidence: ['shop.fact_rtn:columns', 'shop.fact_rtn.rsn_cd:codes']
  - id: shop.fact_rtn.rfd_amt:column
    term: shop.fact_rtn.rfd_amt
    source: shop
    table: fact_rtn
    column: rfd_amt
    type: INTEGER
    evidence: ['shop.fact_rtn:columns']
constraints:
  - id: shop.fact_rtn:grain
    kind: grain
    applies_to: [shop.fact_rtn]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.fact_rtn:unique']
  - id: shop.fact_rtn.rtn_dt:range
    kind: values
    applies_to: [shop.fact_rtn.rtn_dt]
    statement: Its dates start in 2024.
    evidence: ['shop.fact_rtn.rtn_dt:range.seen']
  - id: shop.fact_rtn.rfd_amt:whole_amounts
    kind: observation
    applies_to: [shop.fact_rtn.rfd_amt]
    statement: Amounts are large whole numbers, so they may be in cents.
    evidence: ['shop.fact_rtn:columns']
relations:
  - id: shop.fact_rtn.rev_id:join.fact_rev.id
    type: association
    from: shop.fact_rtn
    to: shop.fact_rev
    join: {from_columns: [rev_id], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.fact_rtn.rev_id:matches.fact_rev.id']
evidence:
  - id: shop.fact_rtn:columns
    source: shop
    query: SELECT t.id, t.rev_id, t.rtn_dt, t.rsn_cd, t.rfd_amt FROM fact_rtn t LIMIT 1
    expect: {runs: true}
  - id: shop.fact_rtn:unique
    source: shop
    query: SELECT t.id FROM fact_rtn t
    expect: {unique: true}
  - id: shop.fact_rtn.rsn_cd:codes
    source: shop
    query: SELECT t.rsn_cd, COUNT(*) FROM fact_rtn t GROUP BY 1
    expect: {codes: [CHG, DMG, LATE, WRG]}
    observed: {DMG: 68, LATE: 63, CHG: 52, WRG: 50}
  - id: shop.fact_rtn.rtn_dt:range.seen
    source: shop
    query: SELECT MIN(t.rtn_dt) AS starts, MAX(t.rtn_dt) AS reaches FROM fact_rtn t
    expect: {runs: true}
    observed: {starts: '2024-01-14', reaches: '2026-01-13'}
  - id: shop.fact_rtn.rev_id:matches.fact_rev.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM fact_rtn f LEFT JOIN (SELECT DISTINCT t.id FROM fact_rev t) t ON f.rev_id = t.id WHERE f.rev_id IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
