version: 2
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
    evidence: ['shop.policy_md#refunds:quote', 'shop.policy_md#refunds:digest']
evidence:
  - id: shop.policy_md#refunds:quote
    source: shop
    query: SELECT text FROM passages WHERE document = 'policy.md' AND passage = 'Refunds'
    expect: {quote: A void order is refunded in full.}
  - id: shop.policy_md#refunds:digest
    source: shop
    query: >-
      SELECT left(sha256(regexp_replace(text, '[ \t\n]+', ' ', 'g')), 8)
      FROM passages
      WHERE document = 'policy.md' AND passage = 'Refunds'
    expect: {contains: ['1dede8d1']}
