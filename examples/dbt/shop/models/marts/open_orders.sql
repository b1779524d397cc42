select orders.order_id, orders.customer_id, orders.ordered_on
from {{ ref('stg_orders') }} as orders
join {{ ref('stg_customers') }} as customers on orders.customer_id = customers.customer_id
where orders.status in ('placed', 'shipped')
