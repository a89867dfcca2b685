# What no probe can know. evo never overwrites a file like this one.
version: 2
table: shop.fact_rev
metrics:
  net_revenue:
    aliases: [turnover]
    definition: What customers paid, in euros, for orders that stand.
    sql: SUM(amt) / 100.0
    checked: true
  order_count:
    definition: How many orders stand.
    sql: COUNT(id)
    checked: true
  average_order_value:
    formula: "{net_revenue} / {order_count}"
rules:
  - id: not_cancelled
    always: st <> 'X'
    applies_to: [net_revenue, order_count]
    statement: A cancelled order does not stand.
    evidence: ['shop.fact_rev.st:codes']
  - id: no_test_accounts
    always: is_tst = 0
    table: dim_cust
    applies_to: [net_revenue, order_count]
    statement: An order of a test account does not stand.
    evidence: ['shop.dim_cust:columns']
