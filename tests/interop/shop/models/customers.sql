select c.id as customer_id, c.region, c.email from {{ source('raw', 'raw_customers') }} c
