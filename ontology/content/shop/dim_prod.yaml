version: 2
table: shop.dim_prod
key: [id]
columns:
  id: INTEGER
  prod_nm: TEXT
  cat_id: {type: INTEGER, joins: {to: dim_cat.id, matched: 1.0}}
  lst_prc: {type: INTEGER, kind: measure}
  unit_cst: {type: INTEGER, kind: measure}
  eol: {type: INTEGER, codes: [0, 1], seen: {'0': 17, '1': 3}}
