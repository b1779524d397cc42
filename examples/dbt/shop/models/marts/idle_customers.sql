select customers.customer_id, customers.name
from {{ ref('stg_customers') }} as customers
left join {{ ref('stg_orders') }} as orders on orders.customer_id = customers.customer_id
where orders.customer_id is null
