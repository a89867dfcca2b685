# What no probe can know. evo never overwrites a file like this one.
terms:
  - id: net_revenue
    kind: metric
    name: Net revenue
    aliases: [turnover]
    definition: What customers paid, in euros, for orders that stand.
  - id: order_count
    kind: metric
    name: Order count
    definition: How many orders stand.
  - id: average_order_value
    kind: metric
    name: Average order value
    formula: "{net_revenue} / {order_count}"
mappings:
  - id: net_revenue.sql
    term: net_revenue
    source: shop
    table: fact_rev
    expression: SUM(amt) / 100.0
    evidence: ['shop.fact_rev:columns']
  - id: order_count.sql
    term: order_count
    source: shop
    table: fact_rev
    expression: COUNT(id)
    evidence: ['shop.fact_rev:unique']
constraints:
  - id: not_cancelled
    kind: required_filter
    applies_to: [net_revenue, order_count]
    statement: A cancelled order does not stand.
    filter: st <> 'X'
    evidence: ['shop.fact_rev.st:codes']
  - id: no_test_accounts
    kind: required_filter
    applies_to: [net_revenue, order_count]
    statement: An order of a test account does not stand.
    table: dim_cust
    filter: is_tst = 0
    evidence: ['shop.dim_cust:columns']
