with payments as (select * from {{ ref('stg_payments') }})

select order_id, sum(amount) as paid, sum(net_amount) as earned
from payments
group by order_id
