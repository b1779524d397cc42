select orders.ordered_on, count(*) as orders, sum(totals.earned) as earned
from {{ ref('stg_orders') }} as orders
join {{ ref('order_totals') }} as totals on totals.order_id = orders.order_id
group by orders.ordered_on
