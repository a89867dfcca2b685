# Not generated: the lock file knows none of these.
terms:
  - {id: sales, kind: metric, name: Sales, aliases: [takings], definition: The amount of orders that stand., owner: finance}
  - {id: order_count, kind: metric, name: Order count}
  - {id: basket, kind: metric, name: Basket, formula: '{sales} / {order_count}'}
  - {id: selling, kind: topic, name: Selling, members: [shop.orders, sales]}
  - {id: churn, kind: concept, name: Churn, status: draft}
  - {id: margin, kind: concept, name: Margin, status: rejected}
mappings:
  - {id: sales.sql, term: sales, source: shop, table: orders, expression: SUM(c1), evidence: [has_void]}
  - {id: order_count.sql, term: order_count, source: shop, table: orders, expression: COUNT(*)}
constraints:
  - {id: not_void, kind: required_filter, applies_to: [sales], statement: Void orders are no sales., table: orders, filter: status <> 'void'}
  - {id: ties, kind: convention, source: shop, when: [top], statement: Keep every tie.}
relations:
  - {id: basket_from_sales, type: derivation, from: basket, to: sales, statement: It divides sales.}
evidence:
  - {id: has_void, source: shop, query: SELECT DISTINCT status FROM orders, expect: {contains: [void]}, sampled: true}
