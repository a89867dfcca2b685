settings:
  - {id: checks.unknown_join, value: false}
  - {id: resolve.examples, value: 2}
queries:
  - id: orders_since
    description: Orders since a date.
    source: shop
    sql: SELECT id FROM orders WHERE placed >= :since ORDER BY id
    parameters:
      - {name: since, type: date, description: The first day., default: '2024-12-01'}
