version: 2
table: shop.fact_ln
key: [id]
columns:
  id: INTEGER
  rev_id: {type: INTEGER, joins: {to: fact_rev.id, matched: 1.0}}
  prod_id: {type: INTEGER, joins: {to: dim_prod.id, matched: 1.0}}
  qty: {type: INTEGER, kind: measure}
  ln_amt: {type: INTEGER, kind: measure}
findings:
  - {id: 'shop.fact_ln.ln_amt:whole_amounts', statement: 'Amounts are large whole numbers, so they may be in cents.'}
