version: 2
table: shop.dim_geo
key: [id]
columns:
  id: INTEGER
  city: TEXT
  ctry: TEXT
  rgn: {type: TEXT, codes: {Central: 4, North: 3, South: 2, West: 3}}
