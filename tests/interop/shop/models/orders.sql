with staged as (select * from {{ ref('stg_orders') }})
select * from staged {# every row #}
