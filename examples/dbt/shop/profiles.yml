shop:
  target: prod
  outputs:
    prod: &local
      type: spark
      method: session
      host: localhost
      schema: analytics
      server_side_parameters:
        spark.ui.enabled: "false"
        spark.driver.host: 127.0.0.1
        spark.driver.bindAddress: 127.0.0.1
    pr:
      <<: *local
      schema: pull_request
