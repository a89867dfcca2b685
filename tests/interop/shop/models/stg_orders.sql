{{ config(materialized='ephemeral') }}
select id as order_id, cust as customer_id, st as status, amt / 100.0 as amount, day as ordered_on
from {{ source('raw', 'raw_orders') }}
