fixtures:
  - command: [mayfly-initdb]
    inputs: [/docker-entrypoint-initdb.d]
