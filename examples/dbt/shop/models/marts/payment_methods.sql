with payments as (select * from {{ ref('stg_payments') }})

select method, count(*) as payments, sum(amount) as paid
from payments
group by method
