name: shop
version: "1.0"
profile: shop
flags:
  send_anonymous_usage_stats: false
models:
  shop:
    staging: { +materialized: view }
    marts: { +materialized: table, +file_format: parquet }
seeds:
  shop:
    +schema: raw
    +file_format: parquet
    payments:
      +column_types: { amount: "decimal(12,2)", fee: "decimal(12,2)" }
