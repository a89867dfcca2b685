terms:
  - id: shop.dim_cat
    kind: entity
    name: Dim cat
  - id: shop.dim_cat.id
    kind: dimension
    name: ID
  - id: shop.dim_cat.cat_nm
    kind: dimension
    name: Cat nm
mappings:
  - id: shop.dim_cat:table
    term: shop.dim_cat
    source: shop
    table: dim_cat
    evidence: ['shop.dim_cat:columns']
  - id: shop.dim_cat.id:column
    term: shop.dim_cat.id
    source: shop
    table: dim_cat
    column: id
    type: INTEGER
    evidence: ['shop.dim_cat:columns']
  - id: shop.dim_cat.cat_nm:column
    term: shop.dim_cat.cat_nm
    source: shop
    table: dim_cat
    column: cat_nm
    type: TEXT
    evidence: ['shop.dim_cat:columns']
constraints:
  - id: shop.dim_cat:grain
    kind: grain
    applies_to: [shop.dim_cat]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.dim_cat:unique']
evidence:
  - id: shop.dim_cat:columns
    source: shop
    query: SELECT t.id, t.cat_nm FROM dim_cat t LIMIT 1
    expect: {runs: true}
  - id: shop.dim_cat:unique
    source: shop
    query: SELECT t.id FROM dim_cat t
    expect: {unique: true}
