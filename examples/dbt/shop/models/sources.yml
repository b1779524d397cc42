version: 2
sources:
  - name: raw
    tables:
      - name: customers
        columns:
          - name: id
            data_tests: [unique, not_null]
      - name: orders
        columns:
          - name: id
            data_tests: [unique, not_null]
          - name: customer_id
            data_tests:
              - not_null
              - relationships:
                  arguments: { to: "source('raw', 'customers')", field: id }
          - name: status
            data_tests:
              - not_null
              - accepted_values:
                  arguments: { values: [placed, shipped, returned] }
      - name: payments
        columns:
          - name: id
            data_tests: [unique, not_null]
