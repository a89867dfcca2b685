version: 2
table: shop.inv_pos
key: [whs, prod_id]
columns:
  whs: {type: TEXT, codes: {GOT: 20, HAM: 20, LYS: 20}}
  prod_id: {type: INTEGER, joins: {to: dim_prod.id, matched: 1.0}}
  qoh: {type: INTEGER, kind: measure}
  rop: {type: INTEGER, kind: measure}
