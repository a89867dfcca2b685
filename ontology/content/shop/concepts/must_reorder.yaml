terms:
  - id: shop:filter.must_reorder
    kind: filter
    name: Must reorder
mappings:
  - id: shop:filter.must_reorder:sql
    term: shop:filter.must_reorder
    source: shop
    table: inv_pos
    expression: qoh < rop
    evidence: ['shop:filter.must_reorder:runs']
evidence:
  - id: shop:filter.must_reorder:runs
    source: shop
    query: SELECT 1 FROM inv_pos WHERE qoh < rop LIMIT 1
    expect: {runs: true}
