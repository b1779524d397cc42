{{ config(materialized='incremental') }}

select order_id, ordered_on, status
from {{ ref('stg_orders') }}
{% if is_incremental() %}
where ordered_on > (select max(ordered_on) from {{ this }})
{% endif %}
