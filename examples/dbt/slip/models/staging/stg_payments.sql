select
    id as payment_id,
    order_id,
    method,
    amount,
    amount - fee as net_amount
from {{ source('raw', 'payments') }}
