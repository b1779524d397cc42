select customer_id, name
from {{ ref('stg_customers') }} as customers
where not exists (
    select 1 from {{ ref('stg_orders') }} as orders where orders.customer_id = customers.customer_id
)
