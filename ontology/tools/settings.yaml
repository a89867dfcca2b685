settings:
  - id: browse.example
    value: 2.0
