terms:
  - id: shop.fact_ln
    kind: entity
    name: Fact ln
  - id: shop.fact_ln.id
    kind: dimension
    name: ID
  - id: shop.fact_ln.rev_id
    kind: dimension
    name: Rev ID
  - id: shop.fact_ln.prod_id
    kind: dimension
    name: Prod ID
  - id: shop.fact_ln.qty
    kind: measure
    name: Qty
  - id: shop.fact_ln.ln_amt
    kind: measure
    name: Ln amt
mappings:
  - id: shop.fact_ln:table
    term: shop.fact_ln
    source: shop
    table: fact_ln
    evidence: ['shop.fact_ln:columns']
  - id: shop.fact_ln.id:column
    term: shop.fact_ln.id
    source: shop
    table: fact_ln
    column: id
    type: INTEGER
    evidence: ['shop.fact_ln:columns']
  - id: shop.fact_ln.rev_id:column
    term: shop.fact_ln.rev_id
    source: shop
    table: fact_ln
    column: rev_id
    type: INTEGER
    evidence: ['shop.fact_ln:columns']
  - id: shop.fact_ln.prod_id:column
    term: shop.fact_ln.prod_id
    source: shop
    table: fact_ln
    column: prod_id
    type: INTEGER
    evidence: ['shop.fact_ln:columns']
  - id: shop.fact_ln.qty:column
    term: shop.fact_ln.qty
    source: shop
    table: fact_ln
    column: qty
    type: INTEGER
    evidence: ['shop.fact_ln:columns']
  - id: shop.fact_ln.ln_amt:column
    term: shop.fact_ln.ln_amt
    source: shop
    table: fact_ln
    column: ln_amt
    type: INTEGER
    evidence: ['shop.fact_ln:columns']
constraints:
  - id: shop.fact_ln:grain
    kind: grain
    applies_to: [shop.fact_ln]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.fact_ln:unique']
  - id: shop.fact_ln.ln_amt:whole_amounts
    kind: observation
    applies_to: [shop.fact_ln.ln_amt]
    statement: Amounts are large whole numbers, so they may be in cents.
    evidence: ['shop.fact_ln:columns']
relations:
  - id: shop.fact_ln.prod_id:join.dim_prod.id
    type: association
    from: shop.fact_ln
    to: shop.dim_prod
    join: {from_columns: [prod_id], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.fact_ln.prod_id:matches.dim_prod.id']
  - id: shop.fact_ln.rev_id:join.fact_rev.id
    type: association
    from: shop.fact_ln
    to: shop.fact_rev
    join: {from_columns: [rev_id], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.fact_ln.rev_id:matches.fact_rev.id']
evidence:
  - id: shop.fact_ln:columns
    source: shop
    query: SELECT t.id, t.rev_id, t.prod_id, t.qty, t.ln_amt FROM fact_ln t LIMIT 1
    expect: {runs: true}
  - id: shop.fact_ln:unique
    source: shop
    query: SELECT t.id FROM fact_ln t
    expect: {unique: true}
  - id: shop.fact_ln.prod_id:matches.dim_prod.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM fact_ln f LEFT JOIN (SELECT DISTINCT t.id FROM dim_prod t) t ON f.prod_id = t.id WHERE f.prod_id IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
  - id: shop.fact_ln.rev_id:matches.fact_rev.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM fact_ln f LEFT JOIN (SELECT DISTINCT t.id FROM fact_rev t) t ON f.rev_id = t.id WHERE f.rev_id IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
