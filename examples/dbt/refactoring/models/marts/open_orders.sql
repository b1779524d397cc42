-- Each order has its customer, and one of three statuses.
select order_id, customer_id, ordered_on
from {{ ref('stg_orders') }}
where status <> 'returned'
