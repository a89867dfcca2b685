version: 2
table: shop.buyers
key: [id]
columns:
  id: BIGINT
  email: {type: VARCHAR, personal: true}
  # Edited after the probe.
  area: {type: VARCHAR, name: Sales area, codes: {EU: 4, US: 4}}
