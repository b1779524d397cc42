with orders as (select * from {{ ref('stg_orders') }}),

totals as (select * from {{ ref('order_totals') }}),

final as (
    select customer_id, count(1) as orders, max(paid) as largest_order
    from orders
    left join totals using (order_id)
    group by 1
)

select * from final
