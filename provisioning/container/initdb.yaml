fixtures:
  - command: [mayfly-initdb]
