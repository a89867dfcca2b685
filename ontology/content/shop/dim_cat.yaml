version: 2
table: shop.dim_cat
key: [id]
columns:
  id: INTEGER
  cat_nm: TEXT
