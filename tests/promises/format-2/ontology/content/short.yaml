# Not generated: each entry that the short spelling has beside a table's columns.
version: 2
source: shop
table: orders
metrics:
  largest_order: MAX(c1)
  buyer_count: {table: shop.buyers, sql: COUNT(*), checked: true, owner: sales}
  sales_per_buyer: {formula: '{sales} / {buyer_count}'}
filters:
  large: {sql: c1 > 500, shown_by: [q0, q1], status: draft}
measures:
  doubled: {sql: c3 * 2, mapping: {names: [twice]}}
dimensions:
  size_band:
    sql: |-
      CASE WHEN c4 > 200 THEN 'large'
      ELSE 'small' END
rules:
  - {id: never_negative, always: c5 >= 0, statement: A negative c5 is a fault., status: draft}
  - {id: 'shop.orders.c6:rounding', statement: Round it to tens., shown_by: [q2]}
findings:
  - {id: 'shop.orders.c7:full', statement: It is never NULL., select: COUNT(*) - COUNT(t.c7), seen: 0}
