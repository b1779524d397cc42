select orders.customer_id, count(*) as orders, max(totals.paid) as largest_order
from {{ ref('stg_orders') }} as orders
left join {{ ref('order_totals') }} as totals on totals.order_id = orders.order_id
group by orders.customer_id
