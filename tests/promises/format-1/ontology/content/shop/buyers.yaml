terms:
  - id: shop.buyers
    kind: entity
    name: Buyers
  - id: shop.buyers.id
    kind: dimension
    name: ID
  - id: shop.buyers.email
    kind: dimension
    name: Email
  - id: shop.buyers.area
    kind: dimension
    name: Sales area  # Edited after the probe.
mappings:
  - id: shop.buyers:table
    term: shop.buyers
    source: shop
    table: buyers
    evidence: ['shop.buyers:columns']
  - id: shop.buyers.id:column
    term: shop.buyers.id
    source: shop
    table: buyers
    column: id
    type: BIGINT
    evidence: ['shop.buyers:columns']
  - id: shop.buyers.email:column
    term: shop.buyers.email
    source: shop
    table: buyers
    column: email
    type: VARCHAR
    personal: true
    evidence: ['shop.buyers:columns']
  - id: shop.buyers.area:column
    term: shop.buyers.area
    source: shop
    table: buyers
    column: area
    type: VARCHAR
    evidence: ['shop.buyers:columns', 'shop.buyers.area:codes']
constraints:
  - id: shop.buyers:grain
    kind: grain
    applies_to: [shop.buyers]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.buyers:unique']
evidence:
  - id: shop.buyers:columns
    source: shop
    query: SELECT t.id, t.email, t.area FROM buyers t LIMIT 1
    expect: {runs: true}
  - id: shop.buyers:unique
    source: shop
    query: SELECT t.id FROM buyers t
    expect: {unique: true}
  - id: shop.buyers.area:codes
    source: shop
    query: SELECT t.area, COUNT(*) FROM buyers t GROUP BY 1
    expect: {codes: [EU, US]}
    observed: {EU: 4, US: 4}
