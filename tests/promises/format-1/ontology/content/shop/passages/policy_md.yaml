terms:
  - id: shop.policy_md#refunds
    kind: concept
    name: Refunds
    definition: A void order is refunded in full.
mappings:
  - id: shop.policy_md#refunds:passage
    term: shop.policy_md#refunds
    source: shop
    document: policy.md
    passage: Refunds
    evidence: ['shop.policy_md#refunds:quote']
evidence:
  - id: shop.policy_md#refunds:quote
    source: shop
    query: SELECT text FROM passages WHERE document = 'policy.md' AND passage = 'Refunds'
    expect: {quote: A void order is refunded in full.}
