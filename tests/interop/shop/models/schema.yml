version: 2
sources:
  - name: raw
    schema: main
    tables:
      - name: raw_orders
        columns:
          - {name: day, description: The day on which the basket was checked out.}
          - {name: amt, description: In cents.}
      - name: raw_customers
models:
  - name: orders
    description: One row for each checkout.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - unique
          - relationships:
              arguments: {to: "ref('customers')", field: customer_id}
      - name: status
        description: '{{ doc("order_status") }}'
        data_tests:
          - accepted_values:
              arguments: {values: [paid, cancelled, refunded]}
          - not_null:
              config: {where: amount > 0}
  - name: customers
    description: Everybody who has an account.
    columns:
      - name: region
        data_tests:
          - not_null
          - accepted_values:
              arguments: {values: [north]}
semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: ordered_on}
    entities:
      - {name: order, type: primary, expr: order_id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: ordered_on, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
      - {name: is_large, type: categorical, expr: amount >= 30}
    measures:
      - {name: order_total, agg: sum, expr: amount}
      - {name: order_count, agg: sum, expr: 1, create_metric: true}
  - name: customers
    model: ref('customers')
    entities:
      - {name: customer, type: primary, expr: customer_id}
    dimensions:
      - {name: region, type: categorical}
metrics:
  - name: revenue
    label: Revenue
    description: What customers paid.
    type: simple
    type_params: {measure: order_total}
    filter: "{{ Dimension('order__status') }} = 'paid'"
  - name: northern_revenue
    label: Northern revenue
    type: simple
    type_params: {measure: order_total}
    filter: "{{ Dimension('order__status') }} = 'paid' and {{ Dimension('customer__region') }} = 'north'"
  - name: revenue_per_order
    label: Revenue per order
    type: ratio
    type_params:
      numerator: revenue
      denominator: {name: order_count, filter: "{{ Dimension('order__status') }} = 'paid'"}
  - name: other_revenue
    label: Other revenue
    type: derived
    type_params:
      expr: revenue - north
      metrics: [revenue, {name: northern_revenue, alias: north}]
  - name: running_total
    label: Running total
    type: cumulative
    type_params: {measure: order_total}
