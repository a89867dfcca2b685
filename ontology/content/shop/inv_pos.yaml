terms:
  - id: shop.inv_pos
    kind: entity
    name: Inv pos
  - id: shop.inv_pos.whs
    kind: dimension
    name: Whs
  - id: shop.inv_pos.prod_id
    kind: dimension
    name: Prod ID
  - id: shop.inv_pos.qoh
    kind: measure
    name: Qoh
  - id: shop.inv_pos.rop
    kind: measure
    name: Rop
mappings:
  - id: shop.inv_pos:table
    term: shop.inv_pos
    source: shop
    table: inv_pos
    evidence: ['shop.inv_pos:columns']
  - id: shop.inv_pos.whs:column
    term: shop.inv_pos.whs
    source: shop
    table: inv_pos
    column: whs
    type: TEXT
    evidence: ['shop.inv_pos:columns', 'shop.inv_pos.whs:codes']
  - id: shop.inv_pos.prod_id:column
    term: shop.inv_pos.prod_id
    source: shop
    table: inv_pos
    column: prod_id
    type: INTEGER
    evidence: ['shop.inv_pos:columns']
  - id: shop.inv_pos.qoh:column
    term: shop.inv_pos.qoh
    source: shop
    table: inv_pos
    column: qoh
    type: INTEGER
    evidence: ['shop.inv_pos:columns']
  - id: shop.inv_pos.rop:column
    term: shop.inv_pos.rop
    source: shop
    table: inv_pos
    column: rop
    type: INTEGER
    evidence: ['shop.inv_pos:columns']
constraints:
  - id: shop.inv_pos:grain
    kind: grain
    applies_to: [shop.inv_pos]
    statement: One row per whs and prod_id.
    columns: [whs, prod_id]
    evidence: ['shop.inv_pos:unique']
relations:
  - id: shop.inv_pos.prod_id:join.dim_prod.id
    type: association
    from: shop.inv_pos
    to: shop.dim_prod
    join: {from_columns: [prod_id], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.inv_pos.prod_id:matches.dim_prod.id']
evidence:
  - id: shop.inv_pos:columns
    source: shop
    query: SELECT t.whs, t.prod_id, t.qoh, t.rop FROM inv_pos t LIMIT 1
    expect: {runs: true}
  - id: shop.inv_pos:unique
    source: shop
    query: SELECT t.whs, t.prod_id FROM inv_pos t
    expect: {unique: true}
  - id: shop.inv_pos.whs:codes
    source: shop
    query: SELECT t.whs, COUNT(*) FROM inv_pos t GROUP BY 1
    expect: {codes: [GOT, HAM, LYS]}
    observed: {GOT: 20, HAM: 20, LYS: 20}
  - id: shop.inv_pos.prod_id:matches.dim_prod.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM inv_pos f LEFT JOIN (SELECT DISTINCT t.id FROM dim_prod t) t ON f.prod_id = t.id WHERE f.prod_id IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
