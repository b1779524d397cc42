select
    id as payment_id,
    order_id,
    method,
    amount,
    amount - coalesce(fee, 0) as net_amount
from {{ source('raw', 'payments') }}
